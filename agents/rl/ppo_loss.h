/* ppo_loss.h - PPO's losses on a minibatch, as functions of the networks' outputs.
 * Each returns the mean loss, and fills `gradient` with its derivatives by the outputs. */
#pragma once

#include "agents/rl/advantage.h"
#include "agents/rl/rollout.h"

/* Some of a rollout's transitions. Outputs have one row for each, in this order. */
struct minibatch {
    const struct rollout *rollout;
    const uint32_t *indices;
    size_t count;
    const struct advantage_sums *whole; /* of a larger one that this is part of; or NULL */
};

/* At most `size` of the shuffled transitions, from that place in their order. */
struct minibatch minibatch_at(const struct rollout *rollout, size_t first, size_t size);

struct advantage_sums ppo_sum_advantages(const struct minibatch *batch);

/* The clipped surrogate: a draw stops counting once its probability has moved by the fraction
 * `clip` in the direction that its advantage favours. Advantages are normalised within the
 * whole minibatch. */
float ppo_policy_loss(const struct minibatch *batch, const struct action_space *space, float clip,
                      const float *outputs, float *gradient);

/* Minus `weight` times the entropy. Unlike the others, it adds to `gradient`. */
float ppo_entropy_loss(size_t count, const struct action_space *space, float weight,
                       const float *outputs, float *gradient);

/* Half the squared distance from the returns that the advantages imply. */
float ppo_value_loss(const struct minibatch *batch, const float *values, float *gradient);
