#include "agents/rl/policy.h"

#include <assert.h>
#include <errno.h>

#include "agents/rl/distribution.h"

static float *copy_floats(struct tg_arena *arena, const float *values, size_t count)
{
    return values ? tg_arena_memdup(arena, values, count * sizeof *values) : NULL;
}

struct policy *policy_create(const struct env_spec *spec, const struct network_shape *shape)
{
    assert(shape->widths[0] == spec->observation_size);
    assert(network_output_count(shape) == distribution_output_count(&spec->actions));

    struct policy *policy = TG_NEW(struct policy);
    struct tg_arena *arena = &policy->arena;
    policy->spec = *spec;
    policy->spec.name = tg_arena_strdup(arena, spec->name);
    policy->spec.arguments = spec->arguments ? tg_arena_strdup(arena, spec->arguments) : NULL;
    policy->scales = copy_floats(arena, spec->observation_scales, spec->observation_size);
    policy->spec.observation_scales = policy->scales;
    policy->spec.actions.low = copy_floats(arena, spec->actions.low, spec->actions.size);
    policy->spec.actions.high = copy_floats(arena, spec->actions.high, spec->actions.size);
    network_init(&policy->network, shape);
    return policy;
}

void policy_destroy(struct policy *policy)
{
    if (!policy)
        return;
    network_fini(&policy->network);
    tg_arena_fini(&policy->arena);
    free(policy);
}

void policy_inputs(const struct policy *policy, const float *observations, size_t count,
                   float *inputs)
{
    size_t width = policy->spec.observation_size;
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < width; i++)
            *inputs++ = *observations++ / policy->scales[i];
    }
}

void policy_checkpoint(struct policy *policy, struct checkpoint *checkpoint)
{
    /* A second survey of the environment may find other scales. */
    checkpoint_floats(checkpoint, "policy", "scales", policy->scales,
                      policy->spec.observation_size);
    checkpoint_floats(checkpoint, "policy", "parameters", policy->network.parameters,
                      policy->network.parameter_count);
}

int policy_check_fit(const struct env_spec *trained, const struct env_spec *played,
                     struct tg_error *err)
{
    if (trained->observation_size == played->observation_size &&
        trained->actions.kind == played->actions.kind &&
        trained->actions.size == played->actions.size)
        return 0;
    return tg_fail(err, EINVAL, "a policy for %s does not fit the observations and actions of %s",
                   trained->name, played->name);
}
