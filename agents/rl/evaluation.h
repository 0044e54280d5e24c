/* evaluation.h - the returns of whole new episodes, under a policy or whatever else chooses. */
#pragma once

#include "agents/rl/policy.h"

struct evaluation_plan {
    uint64_t episodes; /* at least 1 */
    uint64_t seed;
    uint64_t max_episode_steps; /* A longer episode is an error, since it may never end. */
};

#define EVALUATION_DEFAULTS                                     \
    {                                                           \
        .episodes = 100, .seed = 1, .max_episode_steps = 100000 \
    }

struct evaluation {
    uint64_t steps;
    double mean;
    double deviation;
    double least;
    double most;
};

/* Chooses the action for one observation. */
typedef int controller_fn(void *context, const float *observation, float *action,
                          struct tg_error *err);

int evaluate(controller_fn *act, void *context, const struct env_type *type,
             const struct evaluation_plan *plan, struct evaluation *result, struct tg_error *err);

/* With its most likely actions. Refuses an environment that the policy does not fit. */
int evaluate_policy(const struct policy *policy, const struct env_type *type,
                    const struct evaluation_plan *plan, struct evaluation *result,
                    struct tg_error *err);

/* Stands in for network_forward() on one sample. */
typedef void forward_fn(void *context, const float *inputs, float *outputs);

/* As evaluate_policy(), with something else for the policy's network. */
int evaluate_stand_in(const struct policy *policy, forward_fn *forward, void *context,
                      const struct env_type *type, const struct evaluation_plan *plan,
                      struct evaluation *result, struct tg_error *err);
