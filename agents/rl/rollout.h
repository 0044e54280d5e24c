/* rollout.h - the latest steps of an actor, kept for an on-policy update.
 * Transition number `step * env_count + env` is that environment's, at that step. */
#pragma once

#include "agents/rl/actor.h"

struct transition {
    float log_probability; /* of the draw, when it was made */
    float reward;
    bool terminated;
    bool truncated;
};

struct rollout {
    size_t env_count;
    size_t capacity;
    size_t count; /* set it to zero to start again */

    struct transition *transitions;
    float *inputs;         /* the scaled observations that were acted on */
    float *reached_inputs; /* and those that followed, before any restart */
    float *draws;

    /* The learner fills in the critic's estimates. */
    float *values;     /* of every input */
    float *cut_values; /* of the reached input, only where the rollout is cut */
    float *advantages;

    uint32_t *order; /* of the transitions, as rollout_shuffle() left it */
};

void rollout_init(struct rollout *rollout, const struct env_spec *spec, size_t env_count,
                  size_t steps);
void rollout_fini(struct rollout *rollout);

/* Of the steps so far: what the learner fills in is left out. */
void rollout_checkpoint(struct rollout *rollout, const struct env_spec *spec,
                        struct checkpoint *checkpoint);

/* Adds the step that the actor has just taken. There must be room. */
void rollout_record(struct rollout *rollout, const struct actor *actor);

/* Has the actor take `steps` steps with sampled actions, and records them. */
int rollout_collect(struct rollout *rollout, struct actor *actor, size_t steps, struct tg_rng *rng,
                    struct tg_error *err);

/* Fills `order` with the numbers below `count`, in any order with equal chances. */
void shuffle_indices(uint32_t *order, size_t count, struct tg_rng *rng);
void rollout_shuffle(struct rollout *rollout, struct tg_rng *rng);

/* True if the task went on after this transition, but the rollout does not show how: the episode
 * was truncated, or the rollout ends here. */
bool rollout_is_cut_at(const struct rollout *rollout, size_t index);

/* Generalised advantage estimation (Schulman et al., 2016), from the values. It looks past a
 * cut through the critic's estimate, and never past a termination.
 *
 * Rewards are multiplied by 1 - gamma, so that values are of the size of one step's reward. */
void rollout_estimate_advantages(struct rollout *rollout, float gamma, float lambda);
