#include "agents/rl/learner.h"

#include <errno.h>
#include <strings.h>

#include "agents/rl/fixed/fixar.h"
#include "agents/rl/hd/learners.h"
#include "agents/rl/ppo.h"
#include "common/buffer.h"
#include "common/macros.h"

enum {
    MAX_WEIGHTS = 1 << 23, /* so that a policy's file can be read back */
    MAX_VALUES = 1 << 29,
};

static const struct learner_type *const algorithms[] = {
    &ppo_learner,
    &hdql_learner,
    &hdpg_learner,
    &fixar_learner,
};

const struct learner_type *learner_find(const char *name, struct tg_error *err)
{
    for (size_t i = 0; i < TG_COUNT(algorithms); i++) {
        if (strcasecmp(name, algorithms[i]->name) == 0)
            return algorithms[i];
    }

    struct tg_buffer known = {0};
    for (size_t i = 0; i < TG_COUNT(algorithms); i++)
        tg_buffer_printf(&known, "%s%s", i ? ", " : "", algorithms[i]->name);
    tg_error_set(err, EINVAL, "unknown algorithm '%.100s'; choose from %s", name, known.data);
    tg_buffer_fini(&known);
    return NULL;
}

static int check_sizes(const struct learner_plan *plan, struct tg_error *err)
{
    const struct env_spec *spec = &plan->env->spec;
    const double *value = plan->hypers.values; /* zero where the learner has no such thing */
    double ends = (double)(spec->observation_size + spec->actions.size);
    double units = value[HYPER_WIDTH] * value[HYPER_DEPTH];
    if (value[HYPER_WIDTH] * (ends + units - value[HYPER_WIDTH]) > MAX_WEIGHTS)
        return tg_fail(err, EINVAL, "a network may have %d weights; lower --width or --depth",
                       MAX_WEIGHTS);
    if (value[HYPER_ENVS] * (value[HYPER_ROLLOUT] * ends + units) > MAX_VALUES)
        return tg_fail(err, EINVAL, "a rollout may hold %d numbers; lower --envs or --rollout",
                       MAX_VALUES);
    if (value[HYPER_MINIBATCH] * (ends + units) > MAX_VALUES)
        return tg_fail(err, EINVAL, "a minibatch may need %d numbers; lower --minibatch",
                       MAX_VALUES);
    return 0;
}

int learner_complete_plan(const struct learner_type *type, struct learner_plan *plan,
                          struct tg_error *err)
{
    struct hypers defaults = {0};
    type->set_defaults(&plan->env->spec, &defaults);
    for (enum hyper id = 0; id < HYPER_COUNT; id++) {
        if (plan->hypers.set[id] && !defaults.set[id])
            return tg_fail(err, EINVAL, "--%s means nothing to --algo %s", hyper_table[id].name,
                           type->name);
        if (!plan->hypers.set[id] && defaults.set[id])
            hypers_set(&plan->hypers, id, defaults.values[id]);
    }
    if (plan->max_steps == 0)
        plan->max_steps = plan->env->spec.default_steps;
    if (type->check(plan, err) < 0)
        return -1;
    return check_sizes(plan, err);
}

int learner_check_device(const struct learner_type *type, const struct learner_plan *plan,
                         struct tg_error *err)
{
    if (!plan->device)
        return 0;
    if (!type->device || strcasecmp(plan->device, type->device->type) != 0)
        return tg_fail(err, EINVAL, "--algo %s does not run on '%.100s'; use --on cpu", type->name,
                       plan->device);
    return type->device->check(plan, err);
}

struct learner *learner_create(const struct learner_type *type, const struct learner_plan *plan,
                               struct tg_error *err)
{
    if (learner_check_device(type, plan, err) < 0)
        return NULL;
    return plan->device ? type->device->create(plan, err) : type->create(plan, err);
}

double learner_goal(const struct learner *learner)
{
    return learner->has_goal ? learner->goal : learner->policy->spec.solved_return;
}

bool learner_has_solved(const struct learner *learner)
{
    return score_reaches(learner->score, learner_goal(learner));
}

bool learner_is_finished(const struct learner *learner, uint64_t max_steps)
{
    return learner_has_solved(learner) ||
           learner->score->steps + learner->steps_per_advance > max_steps;
}
