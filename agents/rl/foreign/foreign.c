#include "agents/rl/foreign/foreign.h"

#include <errno.h>
#include <math.h>

#include "agents/rl/distribution.h"
#include "agents/rl/network.h"

static int check_bounds(const struct action_space *space, struct tg_error *err)
{
    if (!space->low || !space->high)
        return tg_fail(err, EINVAL, "its actions have no bounds");
    for (size_t i = 0; i < space->size; i++) {
        if (!isfinite(space->high[i] - space->low[i]) || space->low[i] > space->high[i])
            return tg_fail(err, EINVAL, "action %zu needs finite bounds in order, not %g and %g", i,
                           space->low[i], space->high[i]);
    }
    return 0;
}

int foreign_check_spec(const struct env_spec *spec, struct tg_error *err)
{
    const struct action_space *space = &spec->actions;
    size_t most_actions = NETWORK_MAX_WIDTH / distribution_for(space)->outputs_per_size;
    if (spec->observation_size == 0 || spec->observation_size > NETWORK_MAX_WIDTH)
        return tg_fail(err, EINVAL, "an observation has %zu numbers, but must have 1 to %d",
                       spec->observation_size, NETWORK_MAX_WIDTH);
    if (space->size == 0 || space->size > most_actions)
        return tg_fail(err, EINVAL, "it has %zu actions, but must have 1 to %zu", space->size,
                       most_actions);
    for (size_t i = 0; spec->observation_scales && i < spec->observation_size; i++) {
        if (!isnormal(spec->observation_scales[i]) || spec->observation_scales[i] < 0)
            return tg_fail(err, EINVAL, "the scale of observation %zu is %g, but must be above 0",
                           i, spec->observation_scales[i]);
    }
    return space->kind == ACTION_CONTINUOUS ? check_bounds(space, err) : 0;
}

int foreign_check_observations(const struct env *env, const float *observations,
                               struct tg_error *err)
{
    const struct env_spec *spec = &env->type->spec;
    for (size_t i = 0; i < env->count * spec->observation_size; i++) {
        if (!isfinite(observations[i]))
            return tg_fail(err, ERANGE, "%s gave an observation whose element %zu is %g",
                           spec->name, i % spec->observation_size, observations[i]);
    }
    return 0;
}

int foreign_check_results(const struct env *env, const struct env_results *results,
                          struct tg_error *err)
{
    for (size_t i = 0; i < env->count; i++) {
        if (!isfinite(results->rewards[i]))
            return tg_fail(err, ERANGE, "%s gave a reward of %g", env->type->spec.name,
                           results->rewards[i]);
    }
    if (foreign_check_observations(env, results->reached, err) < 0)
        return -1;
    return foreign_check_observations(env, results->next, err);
}
