/* replay.h - the transitions of a run, to be learned from again. Past its capacity, the oldest go.
 */
#pragma once

#include "agents/rl/checkpoint.h"
#include "common/rng.h"

/* The pointers are to observations as a policy sees them: divided by their scales. */
struct experience {
    const float *before;
    const float *after;
    size_t action;
    float reward;
    bool terminated; /* Nothing follows `after`. An episode that was cut short does not set it. */
};

struct replay {
    size_t observation_size;
    size_t capacity; /* It may be lowered before the first is added. */
    uint64_t added;
    struct tg_buffer rows;
};

void replay_init(struct replay *replay, size_t observation_size);
void replay_fini(struct replay *replay);

void replay_add(struct replay *replay, const struct experience *experience);

/* Any of those held, with equal chances. Its pointers last until the next replay_add(). */
struct experience replay_draw(const struct replay *replay, struct tg_rng *rng);

void replay_checkpoint(struct replay *replay, struct checkpoint *checkpoint, const char *part);
