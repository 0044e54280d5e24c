/* trainer.h - rank 0's weights, and the queue of work that will make their next version.
 *
 * Actors deliver rollouts, and an update is PPO's on all that are queued. Asynchronous learners
 * deliver the change that their own update made, and an update applies the mean of those. */
#pragma once

#include "agents/rl/distributed/scheme.h"
#include "agents/rl/distributed/wire.h"

enum {
    TRAINER_MOST_LAG = 2 /* versions; work that was begun on older weights is discarded */
};

struct trainer {
    struct scheme scheme;
    struct tg_rng rng;
    struct ppo_model *model;
    uint64_t version;
    uint32_t queued; /* deliveries; at most the scheme's `most` */

    struct rollout rollouts; /* those of actors, end to end */
    float *changes;          /* the sum of those of learners */
};

void trainer_init(struct trainer *trainer, const struct learner_plan *plan,
                  const struct scheme *scheme);
void trainer_fini(struct trainer *trainer);

/* The queue is left out. */
void trainer_checkpoint(struct trainer *trainer, struct checkpoint *checkpoint);

/* Queues the work that ends a delivery, or returns false if its `version` is too old. */
bool trainer_accept(struct trainer *trainer, uint64_t version, struct wire *work);

/* Empties the queue, which must hold something, and makes the next version. */
void trainer_update(struct trainer *trainer);
