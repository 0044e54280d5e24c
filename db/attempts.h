/* attempts.h - the attempts of triga.db, which are also the cost model's history. */
#pragma once

#include "db/sql.h"

struct store_attempt {
    uint64_t id;
    uint64_t job;
    uint32_t first_task;
    uint32_t task_count;
    uint32_t option;
    uint32_t node;
    const char *node_name; /* for the job's totals; not read back */
    uint32_t cpu_milli;
    uint64_t memory_bytes;
    const char *devices;
    uint32_t device_milli;
    const char *device;
    const char *model;
    bool simulated;
    double started_at;
    double predicted_s;
    double hand_back_s;
    struct sql_blob grounds;
    bool stopping;
    bool superseded;
    bool ready;          /* see meetings.h */
    const char *evicted; /* why; NULL if it was not */
    uint64_t evicted_for;
    double evicted_at;
    double saved_s;

    double ended_at;
    const char *ending; /* NULL while it is open */
    uint32_t ended_tasks;
    double run_s;
    double staging_s;
    double load_s;
    double energy_j;
    double stop_s;
    double lost_s;
    double resume_s;
    double speed;

    /* Of its job. Only store_history() fills these. */
    uint32_t uid;
    uint32_t job_task_count;
    const char *signature;
    double size;
    double time_limit_s;
    double submitted_at;
};

void store_open_attempt(struct sql *db, const struct store_attempt *attempt);
void store_stop_attempt(struct sql *db, uint64_t id, bool superseded);

/* Reads `id`, and the three fields about the eviction. */
void store_evict_attempt(struct sql *db, const struct store_attempt *attempt);

/* Reads `id`, `job` and the fields from `ended_at` to `speed`. */
void store_close_attempt(struct sql *db, const struct store_attempt *attempt);

bool store_find_attempt(struct sql *db, uint64_t id, struct store_attempt *attempt,
                        struct tg_arena *arena);

/* `ended_tasks` and `run_s` sum up the tasks that have succeeded so far. */
struct sql_rows *store_open_attempts(struct sql *db);

struct sql_rows *store_attempts_of_job(struct sql *db, uint64_t job); /* newest first */

/* The job's latest attempt, or the latest that was given `task` if that is not NULL. */
bool store_find_latest_attempt(struct sql *db, uint64_t job, const uint32_t *task,
                               struct store_attempt *attempt, struct tg_arena *arena);

/* The closed attempts in the order of their ends, or only the `latest` of them if that is not 0. */
struct sql_rows *store_history(struct sql *db, uint32_t latest);
