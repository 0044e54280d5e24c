/* scheduler.h - the daemon's state: the core, and the database that mirrors it.
 *
 * After telling the core of an event, call scheduler_settle(): from then on the open transaction
 * and the core agree again, and the orders for the nodes are held. If the transaction then fails to
 * commit, the core is ahead of the truth, and scheduler_restore() builds a new one. */
#pragma once

#include "daemon/core/inspect.h"
#include "daemon/server/config.h"
#include "daemon/server/learning/policy_tuner.h"
#include "daemon/server/metrics/news.h"
#include "daemon/server/node.h"
#include "daemon/server/sharing/sharing.h"
#include "daemon/server/visits.h"
#include "daemon/server/waiting.h"
#include "db/jobs.h"
#include "db/store.h"

struct scheduler {
    const struct config *config;
    struct sql *db;
    struct file_store *files;
    struct input_index *inputs;
    struct log_store *logs;
    struct gate *gate;   /* NULL without --listen */
    struct slurm *slurm; /* NULL without --slurm */
    struct refit *refit; /* the server's */
    struct hooks *hooks; /* the server's */

    struct core *core;
    struct cost_model *cost;
    struct policy *policy;
    struct policy_tuner tuner;
    struct node_table nodes;
    struct sharing sharing;
    struct waiting_room waiting;
    struct visits visits;
    struct news news;

    struct store_marks marks; /* `clock` is now, for the core */
    double clock_read_s;      /* when it was last advanced, by the monotonic clock */
    bool pass_due;
};

/* `scheduler` must be zeroed. Restores it from the configuration's folder. */
int scheduler_init(struct scheduler *scheduler, const struct config *config, struct tg_error *err);
void scheduler_fini(struct scheduler *scheduler); /* Accepts one that is half built. */

/* The cluster clock follows the wall clock forwards, and never backwards. */
void scheduler_advance_clock(struct scheduler *scheduler);

static inline double scheduler_now(const struct scheduler *scheduler)
{
    return scheduler->marks.clock;
}

/* New jobs need the whole configured reserve to be free. The logs and files of those that run may
 * use half of it, and the rest is the database's. */
enum space_need {
    SPACE_FOR_JOBS,
    SPACE_FOR_RESULTS,
};
bool scheduler_is_short_of_space(const struct scheduler *scheduler, enum space_need need);

/* decisions.c: stores the core's decisions and holds the orders that follow from them. */
void scheduler_settle(struct scheduler *scheduler);

/* Ends a stored job of which the core has not been told. */
void scheduler_cancel_unadmitted(struct scheduler *scheduler, const struct store_job *job,
                                 const char *reason);

/* restore.c: builds the core, its models and the nodes from the database. No node may be
 * connected. */
int scheduler_restore(struct scheduler *scheduler, struct tg_error *err);
void scheduler_forget(struct scheduler *scheduler);

/* Tells the core of a job that it has forgotten, with its results; for core_retry_tasks(). */
int scheduler_restore_job(struct scheduler *scheduler, const struct store_job *row,
                          struct tg_error *err);
