/* actor.h - a policy at work in a batch of environments.
 *
 * After a step, the actor's arrays describe that step, with one row for each environment. It also
 * keeps the score of the episodes that it has played. */
#pragma once

#include "agents/rl/policy.h"
#include "agents/rl/score.h"

struct actor {
    const struct policy *policy;
    struct env *env;
    struct network_pass *pass;

    /* If it is set, it stands in for network_forward() on the policy's network. */
    int (*predict)(void *context, const float *inputs, size_t count, float *outputs,
                   struct tg_error *err);
    void *predict_context;

    float *inputs;  /* what the network saw */
    float *outputs; /* and what it said */
    float *draws;   /* see distribution.h */
    float *actions;
    struct env_results results;

    double *returns; /* of the episodes under way */
    struct score score;
};

/* Makes `count` environments and starts their episodes. Borrows the policy. */
struct actor *actor_create(const struct policy *policy, const struct env_type *type, size_t count,
                           uint64_t seed, struct tg_error *err);
void actor_destroy(struct actor *actor); /* Accepts NULL. */

/* Steps every environment once: with sampled actions, or the most likely if `rng` is NULL. */
int actor_step(struct actor *actor, struct tg_rng *rng, struct tg_error *err);

/* Steps every environment once, with the `actions` that the caller has chosen. */
int actor_apply(struct actor *actor, struct tg_error *err);

/* Returns whether the episodes under way are part of it. If the environments cannot be saved, only
 * the score is, and an actor that is loaded goes on with the episodes that it began itself. */
bool actor_checkpoint(struct actor *actor, struct checkpoint *checkpoint);
