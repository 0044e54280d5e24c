/* A row is floats: the fields below, and then both observations. */
#include "agents/rl/replay.h"

#include <errno.h>
#include <string.h>

#include "common/macros.h"
#include "common/units.h"

/* Every checkpoint carries all of it. */
#define MAX_BYTES (64 * TG_MIB)

enum {
    ACTION,
    REWARD,
    TERMINATED,
    OBSERVATIONS
};

static size_t row_bytes(const struct replay *replay)
{
    return (OBSERVATIONS + 2 * replay->observation_size) * sizeof(float);
}

static size_t held(const struct replay *replay)
{
    return (size_t)TG_MIN(replay->added, (uint64_t)replay->capacity);
}

static float *row_at(const struct replay *replay, size_t index)
{
    return (float *)(void *)(replay->rows.data + index * row_bytes(replay));
}

void replay_init(struct replay *replay, size_t observation_size)
{
    *replay = (struct replay){.observation_size = observation_size};
    replay->capacity = MAX_BYTES / row_bytes(replay);
}

void replay_fini(struct replay *replay)
{
    tg_buffer_fini(&replay->rows);
}

void replay_add(struct replay *replay, const struct experience *experience)
{
    size_t size = replay->observation_size;
    if (replay->added < replay->capacity)
        tg_buffer_extend(&replay->rows, row_bytes(replay));
    float *row = row_at(replay, (size_t)(replay->added++ % replay->capacity));
    row[ACTION] = (float)experience->action;
    row[REWARD] = experience->reward;
    row[TERMINATED] = experience->terminated;
    memcpy(row + OBSERVATIONS, experience->before, size * sizeof *row);
    memcpy(row + OBSERVATIONS + size, experience->after, size * sizeof *row);
}

struct experience replay_draw(const struct replay *replay, struct tg_rng *rng)
{
    const float *row = row_at(replay, tg_rng_below(rng, (uint32_t)held(replay)));
    return (struct experience){
        .before = row + OBSERVATIONS,
        .after = row + OBSERVATIONS + replay->observation_size,
        .action = (size_t)row[ACTION],
        .reward = row[REWARD],
        .terminated = row[TERMINATED] != 0,
    };
}

void replay_checkpoint(struct replay *replay, struct checkpoint *checkpoint, const char *part)
{
    CHECKPOINT_VALUE(checkpoint, part, "added", &replay->added);
    checkpoint_buffer(checkpoint, part, "rows", &replay->rows);
    if (checkpoint->failure.code == 0 && replay->rows.size != held(replay) * row_bytes(replay))
        tg_error_set(&checkpoint->failure, EINVAL, "its replay does not fit the environment");
}
