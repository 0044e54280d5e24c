/* policy.h - what training produces: everything needed to turn observations into actions.
 *
 * Observations are divided by the spec's scales and go through the network, whose outputs mean
 * what distribution.h says. A policy owns all its parts, so it may outlive its environment. */
#pragma once

#include "agents/rl/checkpoint.h"
#include "agents/rl/env.h"
#include "agents/rl/network.h"
#include "common/arena.h"

struct policy {
    struct env_spec spec; /* of the task it was trained on */
    float *scales;        /* the spec's, for a checkpoint or rank 0 to overwrite */
    struct network network;
    struct tg_arena arena; /* holds what `spec` points to */
};

/* The shape must fit the spec's observations and actions. The parameters start at zero. */
struct policy *policy_create(const struct env_spec *spec, const struct network_shape *shape);
void policy_destroy(struct policy *policy); /* Accepts NULL. */

/* Turns `count` observations into the network's inputs. */
void policy_inputs(const struct policy *policy, const float *observations, size_t count,
                   float *inputs);

void policy_checkpoint(struct policy *policy, struct checkpoint *checkpoint);

/* Refuses to play where the observations or actions are not those that were trained for. */
int policy_check_fit(const struct env_spec *trained, const struct env_spec *played,
                     struct tg_error *err);
