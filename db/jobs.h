/* jobs.h - the jobs of triga.db. attempts.h and results.h keep their running totals. */
#pragma once

#include "db/sql.h"

struct store_job {
    uint64_t id;
    uint32_t uid;
    const char *user;
    const char *name;
    const char *kind;
    const char *command;

    const char *options;
    const char *signature;
    double size;
    const char *warm_key;
    uint32_t task_count;
    int32_t priority;
    bool priority_is_global;
    uint32_t most_running;
    uint32_t retries;
    bool no_rerun;
    bool checkpoints;
    double time_limit_s;
    double deadline_at;
    double range_s;
    double submitted_at;
    const char *roles; /* NULL unless it is a gang */
    double cpus_per_sm;

    /* The rest is only read. */
    double started_at;
    const char *node;
    const char *device;
    const char *model;
    uint64_t attempts;
    uint64_t simulated_attempts;
    uint32_t done;
    uint32_t failed;
    uint32_t cancelled;
    uint32_t first_failed;
    double predicted_s;
    double runtime_s;
    double energy_j;

    double ended_at;
    const char *state; /* NULL until it has ended */
    const char *reason;
    bool held;
    bool held_by_admin;
    uint32_t expired; /* the bits of expiry.h */
};

void store_add_job(struct sql *db, const struct store_job *job, struct sql_blob spec);
void store_end_job(struct sql *db, uint64_t id, const char *state, const char *reason, double at);

/* Neither this nor the listings below see a job that has expired. */
bool store_find_job(struct sql *db, uint64_t id, struct store_job *job, struct tg_arena *arena);
struct sql_blob store_find_spec(struct sql *db, uint64_t job, struct tg_arena *arena);

/* Those with ids above `after`, in order. */
struct sql_rows *store_jobs(struct sql *db, uint64_t after);
struct sql_rows *store_unfinished_jobs(struct sql *db, uint64_t after);
struct sql_rows *store_unfinished_ids(struct sql *db, uint64_t after); /* Fills only `id`. */

/* The unfinished jobs, and the ended ones that still have an open attempt, in order. Only what the
 * core needs is filled in. */
struct sql_rows *store_live_jobs(struct sql *db);

struct store_parent {
    uint64_t job;
    uint64_t parent;
};

void store_add_parent(struct sql *db, uint64_t job, uint64_t parent);
struct sql_rows *store_parents(struct sql *db, uint64_t job);

/* The first job from this one on that has a parent, or UINT64_MAX. */
uint64_t store_next_dependant(struct sql *db, uint64_t from);
