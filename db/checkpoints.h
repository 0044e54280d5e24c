/* checkpoints.h - the latest checkpoint of each task of an unfinished job. */
#pragma once

#include "db/sql.h"

struct store_checkpoint {
    uint64_t job;
    uint32_t task;
    const char *manifest;
    uint64_t size_bytes;
    double saved_at;

    /* Only written: the attempt that saved it, and how long that had run. */
    uint64_t attempt;
    double saved_s;
};

void store_put_checkpoint(struct sql *db, const struct store_checkpoint *checkpoint);
void store_drop_checkpoint(struct sql *db, uint64_t job, uint32_t task);

bool store_find_checkpoint(struct sql *db, uint64_t job, uint32_t task,
                           struct store_checkpoint *checkpoint, struct tg_arena *arena);
struct sql_rows *store_checkpoints(struct sql *db, uint64_t job); /* the latest first */
