#include "agents/rl/distributed/trainer.h"

#include <assert.h>

#include "agents/rl/distributed/errand.h"

void trainer_init(struct trainer *trainer, const struct learner_plan *plan,
                  const struct scheme *scheme)
{
    const struct env_spec *spec = &plan->env->spec;
    struct ppo_settings settings = scheme_settings(plan, 1, scheme->most);
    *trainer = (struct trainer){.scheme = *scheme, .rng = tg_rng_seeded(plan->seed)};
    trainer->model = ppo_model_create(spec, &settings, &trainer->rng);
    if (scheme->kind == SCHEME_ACTORS)
        rollout_init(&trainer->rollouts, spec, settings.env_count,
                     scheme->most * settings.rollout_steps);
    else
        trainer->changes = tg_calloc(trainer->model->gradient_count, sizeof(float));
}

void trainer_fini(struct trainer *trainer)
{
    rollout_fini(&trainer->rollouts);
    free(trainer->changes);
    ppo_model_destroy(trainer->model);
}

void trainer_checkpoint(struct trainer *trainer, struct checkpoint *checkpoint)
{
    CHECKPOINT_VALUE(checkpoint, "trainer", "random", &trainer->rng.state);
    CHECKPOINT_VALUE(checkpoint, "trainer", "version", &trainer->version);
    ppo_model_checkpoint(trainer->model, checkpoint);
}

bool trainer_accept(struct trainer *trainer, uint64_t version, struct wire *work)
{
    assert(trainer->queued < trainer->scheme.most);
    if (trainer->version - version > TRAINER_MOST_LAG)
        return false;
    if (trainer->scheme.kind == SCHEME_ACTORS)
        errand_append_rollout(&trainer->rollouts, trainer->model, work);
    else
        errand_add_change(trainer->changes, trainer->model, work);
    trainer->queued++;
    return true;
}

/* Returns where the next network's changes start. */
static float *apply_mean(struct network *network, float *sums, uint32_t count)
{
    for (size_t i = 0; i < network->parameter_count; i++) {
        network->parameters[i] += sums[i] / (float)count;
        sums[i] = 0;
    }
    return sums + network->parameter_count;
}

void trainer_update(struct trainer *trainer)
{
    struct ppo_model *model = trainer->model;
    assert(trainer->queued > 0);
    if (trainer->scheme.kind == SCHEME_ACTORS) {
        ppo_model_learn(model, &trainer->rollouts, &trainer->rng);
        trainer->rollouts.count = 0;
    } else {
        float *rest = apply_mean(&model->policy->network, trainer->changes, trainer->queued);
        apply_mean(&model->critic, rest, trainer->queued);
    }
    trainer->queued = 0;
    trainer->version++;
}
