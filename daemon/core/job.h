/* job.h - jobs, and where each of their tasks stands.
 *
 *     waiting --> in an attempt --> done, failed or cancelled
 *        ^          |      |
 *        +- handed back    +--> backing off --> ready --> in an attempt of its own...
 */
#pragma once

#include "daemon/core/heap.h"
#include "daemon/core/ranges.h"
#include "daemon/core/request.h"
#include "daemon/core/seating.h"

enum retry_phase {
    RETRY_BACKING_OFF,
    RETRY_READY,
    RETRY_RUNNING,
};

/* A task that has gone wrong or been evicted, and has not ended. */
struct retry {
    uint64_t task;
    struct core_retry state;
    enum retry_phase phase;
    struct job *job;
    uint32_t slot;
    struct retry *prev, *next; /* while ready */
    UT_hash_handle hh;
};

/* What most queued jobs do not need yet, so that a million of them stay small. */
struct progress {
    struct ranges waiting;
    struct retry *retries; /* by task */
    struct retry *ready;
    uint32_t ready_count;
    uint32_t tasks[CORE_STATES];
    char reasons[CORE_STATES][CORE_REASON_BYTES]; /* of the first task to end in each state */
    struct attempt *attempts;                     /* the open ones, oldest first */
    uint32_t running;                             /* those of them that are not superseded */
    TG_ARRAY(struct site) accused;                /* where it has failed lately */
    struct site closed;                           /* the one that it helped to quarantine */
    TG_ARRAY(uint64_t) parents;
    TG_ARRAY(uint64_t) dependants;
};

/* A job's place in the queue. */
struct seat {
    double key;
    double waiting_since;
    uint32_t tasks;     /* that are ready; 0 while it is not queued */
    uint32_t walk_slot; /* these are its indices in the queue's heaps and list */
    uint32_t order_slot;
    uint32_t rank_slot;
    uint32_t age_slot;
    uint32_t list_slot;
    bool has_arrived;
    struct estimates *estimates; /* may be NULL */
};

/* What a job with roles has besides; see gang.h. */
struct gang {
    struct berths held; /* where the guard last held room for it */
    bool is_listed;     /* among the core's elastic gangs */
    uint8_t ends[];     /* each member's state, or CORE_QUEUED until it has ended */
};

struct job {
    uint64_t id;
    int64_t standing; /* its global priority, then its priority among its user's jobs */
    struct request *request;
    struct seat seat;
    struct progress *progress; /* NULL while every task is waiting */
    struct gang *gang;         /* NULL unless it is one */

    struct signature signature;
    double size;
    double time_limit_s; /* this and the next are INFINITY for none */
    double deadline_at;
    double submitted_at;
    uint64_t warm;
    float range_s;
    uint32_t task_count;
    uint32_t most_running;
    uint32_t retries;
    uint32_t parents_left;
    bool no_rerun;
    bool repeatable;
    bool checkpoints;
    bool warm_is_files;
    bool warm_is_design;
    bool held;
    bool has_ended;
    UT_hash_handle hh;
};

/* A zeroed table is empty. */
struct jobs {
    struct job *table;
    uint64_t
        highest_id; /* that it has held; looking for a new one would miss the cache many times */
    size_t gang_count;
    struct heap backing_off; /* retries, by when they are due */
};

struct job *jobs_find(const struct jobs *jobs, uint64_t id);

/* The spec must be valid. The job takes over the caller's reference to the request. */
struct job *jobs_add(struct jobs *jobs, const struct core_job *spec, struct request *request);

/* The job must be out of the queue. The caller drops its request. */
void jobs_remove(struct jobs *jobs, struct job *job);

/* When the next retry is due, or INFINITY. */
double jobs_next_due(const struct jobs *jobs);

/* Makes one retry that is due ready, and returns its job; NULL if none is due. */
struct job *jobs_ripen(struct jobs *jobs, double now);

int64_t job_standing(int32_t priority, bool is_global);

struct progress *job_progress(struct job *job);
struct retry *job_find_retry(const struct job *job, uint64_t task);
uint32_t job_tasks(const struct job *job, enum core_state state);
uint32_t job_ready_tasks(const struct job *job); /* A gang that is ready counts as one. */
bool job_is_full(const struct job *job);         /* It runs as many attempts as it may. */

/* Done, failed or cancelled, or CORE_QUEUED while a task has not ended. */
enum core_state job_outcome(const struct job *job);

/* The retry that runs next; NULL while there are fresh tasks, which go first. */
const struct retry *job_next_retry(const struct job *job);

/* These three move tasks from waiting to running. The first takes the next ones, at least one. The
 * second takes the first stretch of fresh ones in the range, which may be empty. */
struct core_range job_take_next(struct jobs *jobs, struct job *job, uint32_t most);
struct core_range job_take_fresh(struct job *job, struct core_range range);
void job_take_retry(struct jobs *jobs, struct retry *retry);

/* And these move running tasks on. */
void job_put_back(struct job *job, struct core_range tasks);
void job_back_off(struct jobs *jobs, struct job *job, const struct core_retry *state);
void job_end_tasks(struct job *job, struct core_range tasks, enum core_state state,
                   const char *reason);

/* Failed tasks wait again. */
void job_reopen_failed(struct job *job, struct core_range tasks);
