#include "agents/rl/distributed/scheme.h"

#include <errno.h>

#include "agents/rl/ppo.h"
#include "common/macros.h"

enum {
    MOST_VALUES = 1 << 26 /* so that a rollout fits in a message, and a queue of them in memory */
};

/* Each of these keeps state that several learners would not share. */
static int check_sharing(const struct hypers *hypers, struct tg_error *err)
{
    static const enum hyper ids[] = {HYPER_WEIGHTS, HYPER_VALUE_REPLAY, HYPER_REWARD_PREDICTION};
    for (size_t i = 0; i < TG_COUNT(ids); i++) {
        if (hypers->values[ids[i]] != 0)
            return tg_fail(err, EINVAL, "--%s does not work with --learners; use --actors",
                           hyper_table[ids[i]].name);
    }
    return 0;
}

int scheme_check(const struct scheme *scheme, const struct learner_type *algorithm,
                 const struct learner_plan *plan, struct tg_error *err)
{
    bool is_synchronous = scheme->kind == SCHEME_SYNCHRONOUS;
    if (plan->device)
        return tg_fail(err, EINVAL, "learners and actors of a gang run on CPUs; leave out --on");
    if (is_synchronous && !algorithm->create_synchronous)
        return tg_fail(err, EINVAL, "--algo %s has one learner; leave out --learners",
                       algorithm->name);
    if (!is_synchronous && algorithm != &ppo_learner)
        return tg_fail(err, EINVAL, "--actors and --async are for --algo ppo");
    if (is_synchronous && plan->max_steps < scheme->most)
        return tg_fail(err, EINVAL, "each of %u learners needs a step; raise --steps",
                       scheme->most);

    const struct env_spec *spec = &plan->env->spec;
    const double *value = plan->hypers.values; /* zero where the learner has no such thing */
    double ends = (double)(spec->observation_size + spec->actions.size);
    double units = scheme->predictor_batch > 0 ? value[HYPER_WIDTH] * value[HYPER_DEPTH] : 0;
    double rollouts = scheme->kind == SCHEME_ACTORS ? scheme->most : 1;
    if (rollouts * value[HYPER_ENVS] * (value[HYPER_ROLLOUT] * ends + units) > MOST_VALUES)
        return tg_fail(err, EINVAL,
                       "the rollouts of an update may hold %d numbers; lower --envs or --rollout",
                       MOST_VALUES);
    return scheme->kind == SCHEME_ACTORS ? 0 : check_sharing(&plan->hypers, err);
}

struct ppo_settings scheme_settings(const struct learner_plan *plan, uint32_t sharers,
                                    uint32_t rollouts)
{
    struct ppo_settings settings = ppo_settings_from(&plan->hypers);
    uint64_t share = plan->max_steps / sharers;
    settings.env_count = (size_t)TG_MIN(settings.env_count, share);
    settings.rollout_steps = (size_t)TG_MIN(settings.rollout_steps, share / settings.env_count);
    settings.minibatch_size =
        TG_MIN(settings.minibatch_size, rollouts * settings.env_count * settings.rollout_steps);
    return settings;
}
