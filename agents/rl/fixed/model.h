/* model.h - PPO's policy, critic, rollout and update, as ../ppo_model.h has them, but in integers.
 * Step number `step * env_count + env` of the rollout is that environment's, at that step. */
#pragma once

#include "agents/rl/env.h"
#include "agents/rl/fixed/descent.h"

struct fixed_settings {
    size_t env_count;
    size_t rollout_steps;
    size_t epochs;
    size_t minibatch_size;
    fixed learning_rate;
    fixed gamma;
    fixed lambda;
    fixed clip;
    fixed max_gradient_norm;
};

struct fixed_step {
    fixed log_probability;
    fixed value;
    fixed advantage; /* Until the rollout is full, it lacks the part that the next step gives. */
    int32_t goes_on; /* 1 if the rollout holds the next step of this episode */
};

struct fixed_model {
    struct fixed_settings settings;
    const struct action_space *space;
    struct fixed_descent policy;
    struct fixed_descent critic;
    fixed *output_gradient;

    size_t capacity; /* of the rollout */
    size_t count;
    struct fixed_step *steps;
    fixed *inputs;
    fixed *draws;
    uint32_t *order;
};

/* Borrows the space. The critic has the policy's shape, with one output. */
struct fixed_model *fixed_model_create(const struct action_space *space,
                                       const struct network_shape *shape,
                                       const struct fixed_settings *settings, struct tg_rng *rng);
void fixed_model_destroy(struct fixed_model *model); /* Accepts NULL. */

/* Without `has_episodes` the rollout is left out; see actor_checkpoint(). */
void fixed_model_checkpoint(struct fixed_model *model, struct checkpoint *checkpoint,
                            bool has_episodes);

/* Adds a step to the rollout, which must have room, and returns its draw. */
const fixed *fixed_model_act(struct fixed_model *model, const fixed *inputs, struct tg_rng *rng);

struct fixed_outcome {
    const fixed *reached_inputs;
    fixed reward; /* multiplied by 1 - gamma */
    bool terminated;
    bool truncated;
};

/* Says what came of that step. */
void fixed_model_record(struct fixed_model *model, size_t index,
                        const struct fixed_outcome *outcome);

/* Learns from the rollout, which must be full, and empties it. */
void fixed_model_learn(struct fixed_model *model, struct tg_rng *rng);

/* The derivative of the clipped surrogate loss by a draw's log-probability, which has risen by
 * `log_ratio` since it was made. */
fixed fixed_surrogate_slope(fixed log_ratio, fixed advantage, fixed clip);
