/* results.h - how the tasks of triga.db ended, and which of them await another try. */
#pragma once

#include "db/sql.h"

struct store_result {
    uint64_t job;
    uint32_t task;
    uint32_t count;
    const char *state;
    const char *reason;
    double ended_at;
    uint64_t attempt; /* These three are 0, NAN and empty for tasks that have no report. */
    double runtime_s;
    struct sql_blob report;
};

void store_add_result(struct sql *db, const struct store_result *result);

/* A cancelled task that was running reports afterwards, with its time and its files. This adds
 * `attempt`, `runtime_s` and `report` to such a task, and ignores any other. */
void store_add_late_report(struct sql *db, const struct store_result *late);

/* Deletes the results of these tasks, and their count of retries. It leaves the job's totals. */
void store_forget_results(struct sql *db, uint64_t job, uint32_t task, uint32_t count);

/* The row that covers the task. */
bool store_find_result(struct sql *db, uint64_t job, uint32_t task, struct store_result *result,
                       struct tg_arena *arena);

/* In order, from the row that covers `task` or else the next. */
struct sql_rows *store_results(struct sql *db, uint64_t job, uint32_t task);

struct store_retry {
    uint64_t job;
    uint32_t task;
    uint32_t failures;
    uint32_t losses;
    uint32_t avoid_node;
    uint64_t attempt;
    double not_before;
    uint32_t evictions;
    double ran_s;
    double work_s;
    uint64_t work_on;
};

void store_put_retry(struct sql *db, const struct store_retry *retry);
struct sql_rows *store_retries(struct sql *db, uint64_t job);
