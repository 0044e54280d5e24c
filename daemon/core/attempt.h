/* attempt.h - open attempts: what each holds, when it should end, and what it will teach. */
#pragma once

#include "daemon/core/job.h"
#include "policies/pace.h"

struct tally {
    uint32_t tasks;
    double run_s;
};

struct attempt {
    struct core_attempt shown;
    struct job *job;         /* NULL if it was restored without one */
    const struct pool *pool; /* NULL if it was restored on a device that has gone */
    struct placement placement;
    struct booking *bookings; /* one for each share */
    struct ranges remaining;
    struct core_grounds *grounds; /* may be NULL */
    struct tally tallies[COST_END_LOST + 1];
    struct cost_record record; /* once it has closed */

    /* For a job that takes checkpoints. */
    int choice;                /* of its job's, that it runs on; -1 if that has gone */
    struct core_saved earlier; /* what its task resumed from, as work on this attempt's device */
    struct estimates *left;    /* to its task on each choice, as of `assessed_at`; may be NULL */
    double assessed_at;
    double evicted_run_s; /* how long its task had run when it gave way */
    struct attempt *prev_movable, *next_movable;
    struct account *payer; /* NULL unless it is charged for `claim` */
    struct claim claim;
    double charged_s; /* its expected length at its start */

    /* For a repeatable job; see spread.h. */
    uint64_t copy_of;      /* the attempt that it races, or 0 */
    uint32_t copied_tasks; /* at the end of its range */
    double heard_at;       /* of its latest result */

    /* The readings of its devices, each of a whole one. */
    double power_sum_w;
    uint32_t power_readings;

    struct cost_pace pace;
    double revise_at;
    uint32_t slot;
    struct attempt *prev, *next; /* its job's; once it has closed, those that wait to be freed */
    UT_hash_handle hh;
};

/* A zeroed table is empty. */
struct attempts {
    struct attempt *table;
    struct heap by_revision;
    struct attempt *movable; /* those that could be evicted and resume; the oldest first */
    struct attempt *leaving; /* those that have been evicted; it shares the links of the above */
    struct attempt *closed;  /* decisions may still point to these */
    uint64_t next_id;
    size_t charged; /* attempts that have a payer, and the sum of their `charged_s` */
    double charged_s;
};

/* All must have been closed. */
void attempts_fini(struct attempts *attempts);
void attempts_free_closed(struct attempts *attempts);

struct attempt *attempts_find(const struct attempts *attempts, uint64_t id);

/* True if the job has an open attempt on a node that is not lost. */
bool job_has_live_attempt(const struct job *job);

/* Takes over the placement, and books it. The attempt has no tasks yet. */
struct attempt *attempts_open(struct attempts *attempts, struct cluster *cluster, struct job *job,
                              const struct core_attempt *shown, struct placement placement,
                              double ends_at);

/* Stops counting it against its user's and its job's limits. Repeats are harmless. */
void attempts_discharge(struct attempts *attempts, struct attempt *attempt, double now);

/* Releases what it holds, and parts it from its job. */
void attempts_close(struct attempts *attempts, struct cluster *cluster, struct attempt *attempt);

/* It must not have been evicted before. */
void attempts_mark_evicted(struct attempts *attempts, struct attempt *attempt,
                           const struct core_eviction *eviction);

static inline bool attempt_is_evicted(const struct attempt *attempt)
{
    return attempt->shown.eviction.reason[0] != '\0';
}

/* Tells the cost model that it runs. */
void attempt_announce(const struct attempt *attempt, struct cost_model *cost);

/* By the cost model and the task's own progress, within its time limit. */
double attempt_time_left(const struct attempt *attempt, struct cost_model *cost, double now);

void attempts_expect_end(struct attempts *attempts, struct cluster *cluster,
                         struct attempt *attempt, double now, double left_s);

/* Moves the expected ends of some of those that have overrun. Returns how many. */
size_t attempts_revise(struct attempts *attempts, struct cluster *cluster, struct cost_model *cost,
                       double now);

/* Fills in attempt->record. */
void attempt_write_record(struct attempt *attempt, const struct core_attempt_end *end, double now);
