/* metrics.h - metrics.db, the daemon's state and its history as dashboards may read them.
 *
 * It is a file of its own because SQLite's permissions are per file. It reads triga.db through its
 * own connection, so it can be updated from another thread, need not be synced, and catches up
 * after a crash or after being deleted. What only the running daemon knows comes in snapshots. */
#pragma once

#include "db/metrics_snapshot.h"

#define METRICS_FILE_NAME "metrics.db"

struct metrics;

struct metrics_limits {
    uint64_t wal_bytes; /* A reader that makes the log pass this is left behind on the old file. */
    uint64_t jobs;      /* Those that have ended are kept while among this many latest ids. */
    uint64_t attempts;
    uint64_t value_count; /* points of jobs' curves */
};

extern const struct metrics_limits metrics_default_limits;

struct metrics *metrics_open(const char *path, const char *store_path, struct metrics_limits limits,
                             struct tg_error *err);
void metrics_close(struct metrics *metrics); /* Accepts NULL. */

/* For when the copy no longer matches triga.db. It must be closed. */
void metrics_remove(const char *path);

/* Copies what has been committed since the last call, and adds the snapshot, all in one
 * transaction. Everything that the snapshot reflects must be committed. The snapshot is left empty.
 * After a failure, close. */
int metrics_update(struct metrics *metrics, struct metrics_snapshot *snapshot,
                   struct tg_error *err);
