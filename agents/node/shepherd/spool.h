/* spool.h - an attempt's log on the node's disk. The file is created by the first record.
 * Invariant: no task stores more than `limit_bytes`; the rest is counted, and the loss stated. */
#pragma once

#include "agents/node/records.h"
#include "agents/node/shepherd/line.h"

struct spool {
    const char *path;
    struct line *line;
    uint64_t limit_bytes;
    struct records file;

    uint32_t task;
    uint64_t kept_bytes; /* of this task */
    uint64_t over_limit_bytes;
    uint64_t unwritable_bytes;
    double quiet_until_s;
};

/* Borrows the path. A limit of 0 is none. */
void spool_init(struct spool *spool, const char *path, uint64_t limit_bytes, struct line *line);
void spool_fini(struct spool *spool);

void spool_begin_task(struct spool *spool, uint32_t task);
void spool_end_task(struct spool *spool);

void spool_write(struct spool *spool, Triga__LogRecord__Stream stream, const void *data,
                 size_t size);

/* A line from triga itself, which the limit does not apply to. */
void spool_notice(struct spool *spool, const char *format, ...) TG_PRINTF(2, 3);
