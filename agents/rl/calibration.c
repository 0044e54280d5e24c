#include "agents/rl/calibration.h"

#include "agents/rl/actor.h"

enum {
    ENV_COUNT = 8
};

/* Later episodes will go a little further than these few. */
static const float margin = 1.25F;

/* Of an element's scale. Below this it has hardly moved, which says little about later. */
static const float least_input = 1.0F / 64;

static void observe(struct calibration *calibration, const struct actor *actor)
{
    const struct network_shape *shape = &actor->policy->network.shape;
    for (size_t i = 0; i < ENV_COUNT * shape->widths[0]; i++) {
        float *largest = &calibration->observations[i % shape->widths[0]];
        *largest = fmaxf(*largest, fabsf(actor->inputs[i]));
    }
    for (size_t layer = 0; layer < shape->layer_count; layer++)
        calibration->layers[layer] =
            fmaxf(calibration->layers[layer], network_largest_output(actor->pass, layer));
}

/* Actions are sampled, so that play strays further than that of the exported policy should. */
int calibration_init(struct calibration *calibration, const struct policy *policy,
                     const struct env_type *type, uint64_t steps, struct tg_error *err)
{
    struct tg_rng rng = tg_rng_seeded(0);
    struct actor *actor = actor_create(policy, type, ENV_COUNT, tg_rng_next(&rng), err);
    if (!actor)
        return -1;
    const struct env_spec *spec = &policy->spec;
    *calibration =
        (struct calibration){.observations = tg_calloc(spec->observation_size, sizeof(float))};
    int status = 0;
    while (status == 0 && actor->score.steps < steps) {
        status = actor_step(actor, &rng, err);
        observe(calibration, actor);
    }
    actor_destroy(actor);

    for (size_t i = 0; i < spec->observation_size; i++) {
        float seen = calibration->observations[i];
        float range = seen > 0 ? margin * fmaxf(seen, least_input) : 1;
        calibration->observations[i] = range * spec->observation_scales[i];
    }
    if (status < 0)
        calibration_fini(calibration);
    return status;
}

void calibration_fini(struct calibration *calibration)
{
    free(calibration->observations);
}
