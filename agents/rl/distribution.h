/* distribution.h - how a network's outputs give the chances of actions.
 *
 * Discrete actions: one logit for each choice. Continuous actions: independent normal
 * distributions, given as every mean and then every deviation before squashing.
 *
 * A "draw" is an action as the distribution sees it. A continuous one is unbounded, and -1 and 1
 * stand for the bounds of the space. Probabilities are those of draws. */
#pragma once

#include "agents/rl/env.h"
#include "common/rng.h"

struct distribution {
    size_t outputs_per_size; /* a network needs this many times the action space's size */

    void (*sample)(const float *outputs, size_t size, struct tg_rng *rng, float *draw);
    void (*most_likely)(const float *outputs, size_t size, float *draw);

    /* Unless `gradient` is NULL, also fills it with the result's derivatives by the outputs. */
    float (*log_probability)(const float *outputs, size_t size, const float *draw, float *gradient);

    /* Also adds `factor` times the result's derivatives to `gradient`. */
    float (*entropy)(const float *outputs, size_t size, float factor, float *gradient);
};

const struct distribution *distribution_for(const struct action_space *space);
size_t distribution_output_count(const struct action_space *space);

/* The action to pass to the environment: always within the space. */
void distribution_action(const struct action_space *space, const float *draw, float *action);
