/* store.h - triga.db, the daemon's state. schema/triga-1.sql explains the columns, after which the
 * fields in jobs.h, attempts.h and the other headers are named. sql.h says how calls fail.
 *
 * 1. When store_commit() returns 0, everything written since the last commit survives a power cut.
 *    When it returns -1, none of it need have been kept.
 * 2. One connection does all the writing and all the checkpoints. Before 3.51.3, SQLite can corrupt
 *    a database when one connection checkpoints while another writes.
 * 3. A task has at most one result: a second breaks the primary key, and with it the commit. */
#pragma once

#include "db/sql.h"

#define STORE_FILE_NAME "triga.db"

struct sql *store_open(const char *path, struct tg_error *err);
struct sql *store_open_to_read(const char *path, struct tg_error *err);

struct store_marks {
    double clock;
    uint64_t last_job;
    uint64_t last_attempt; /* only read */
};

struct store_marks store_read_marks(struct sql *db);

/* Does nothing, quickly, if nothing was written. */
int store_commit(struct sql *db, const struct store_marks *marks, struct tg_error *err);
