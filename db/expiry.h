/* expiry.h - forgetting ended jobs, a bounded number of rows at a time.
 *
 * A job expires in two stages. First it is hidden, and loses its description and its results. Its
 * attempts stay for as long as they are among the cost model's history, and its row with them. */
#pragma once

#include "db/sql.h"

enum {
    STORE_HISTORY_RECORDS = 100000 /* read at start-up, so this bounds the time of a restart */
};

/* The bits of a job's `expired`. */
enum {
    EXPIRED_LOG = 1,
    EXPIRED_FILES = 2,
    EXPIRED_JOB = 4,
    EXPIRED_ALL = 7,
};

struct store_kept_job {
    uint64_t id;
    double ended_at;
    uint32_t uid;
    uint32_t expired;
    bool needed; /* It is unfinished, has an open attempt, or has an unfinished dependant. */
};

/* Every job that is not hidden: those that are needed, then the others from the last to end. */
struct sql_rows *store_kept_jobs(struct sql *db);

/* Adds the bits, unless the job is needed. */
void store_expire(struct sql *db, uint64_t job, uint32_t bits);

/* False for a day after the clock has leapt by over a day: time for somebody to put it right. */
bool store_trusts_ages(struct sql *db, double now);

/* Attempts that ended before this are no longer part of the history. */
double store_history_start(struct sql *db);

/* The hidden jobs that have rows to lose. Fills `id`, and `needed` if it is still history. */
struct sql_rows *store_jobs_to_purge(struct sql *db, double history_start);

/* Deletes about `*rows_left` rows of a hidden job at most, and counts them off. Returns true once
 * nothing is left to delete. */
bool store_purge(struct sql *db, uint64_t job, bool with_history, int64_t *rows_left);
