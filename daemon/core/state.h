/* state.h - the parts of the core, and the steps that its events share. Only the files that
 * handle events include this; the parts know nothing of it.
 *
 *     accounts  <-  cluster  <-  requests  <-  jobs  <-  queue  <-  view
 *                                                ^--  attempts
 */
#pragma once

#include "daemon/core/attempt.h"
#include "daemon/core/clearance.h"
#include "daemon/core/decisions.h"
#include "daemon/core/overheads.h"
#include "daemon/core/spread.h"
#include "daemon/core/view.h"

/* fair.c's own. */
struct fairness {
    uint64_t stamp;         /* of the last count of users */
    TG_ARRAY(double) least; /* for each pool, the least usage among those who wait for it */
};

struct due_job {
    double at;
    uint64_t id;
};

struct core {
    struct core_config config;
    struct accounts accounts;
    struct fairness fairness;
    struct cluster cluster;
    struct requests requests;
    struct jobs jobs;
    struct queue queue;
    struct attempts attempts;
    struct holds holds;
    TG_ARRAY(uint64_t) elastic; /* the running gangs that may grow or shrink, and some that were */
    struct stragglers stragglers;
    struct view view;
    struct decisions decisions;
    struct overheads overheads;
    struct objectives objectives;
    TG_ARRAY(struct due_job)
    due; /* by deadline; those that have ended are dropped as they are met */
    struct clearances clearances;
    uint64_t vacated_layout; /* the cluster's, when nodes were last searched for work to move off */
    double vacate_at;        /* when that is due anyway */
    double serving_since;
    double wake_at;             /* as the last pass asked */
    uint32_t unfinished_passes; /* in a row */
};

/* core.c */

struct ranking core_ranking(const struct core *core, double now);
struct view_source core_view_source(struct core *core, double now);
/* By the job's own estimates, which it renews if they are stale. */
struct outlook core_outlook(struct core *core, struct job *job, double now);
/* Before a retry, when there have been so many already. */
double core_backoff_s(const struct core *core, uint32_t times_before);

/* submit.c */

/* Checks the spec and adds the job, outside the queue. `orphaned` is set if a parent has ended
 * other than done. */
struct job *job_admit(struct core *core, const struct core_job *spec, bool *orphaned,
                      struct tg_error *err);

/* Call this after moving a job's tasks. It queues the job or ends it, with all that follows for its
 * dependants, and may free it. */
void job_settle(struct core *core, struct job *job, double now);
void job_forget(struct core *core, struct job *job);

/* Ends running tasks without a result, and says so. */
void job_write_off(struct core *core, struct job *job, struct core_range tasks,
                   enum core_state state, const char *reason);

/* results.c */

/* The task's record as it would be if it left the attempt now, with nothing held against it. */
struct core_retry attempt_next_try(const struct attempt *attempt, uint32_t task, double now);

/* Backs a running task off, and says so. */
void job_send_round(struct core *core, struct job *job, const struct core_retry *retry,
                    const char *reason);

/* Moves the attempt's tasks elsewhere, because its node was lost. */
void attempt_supersede(struct core *core, struct attempt *attempt, double now);

/* evict.c */

/* Asks the attempt to give way, unless it has been or is stopping. A job that takes checkpoints is
 * given its grace period; any other is stopped. Its tasks return to the queue, at no charge, as
 * they are reported or the attempt ends. `reason` is a word that docs/preemption.md lists. */
void attempt_evict(struct core *core, struct attempt *attempt, const char *reason, uint64_t for_job,
                   double now);

/* Call this once a new or restored attempt has its tasks: it notes what they had saved. */
void attempt_resume(struct core *core, struct attempt *attempt, double now);

/* What its task has saved, if `run_s` of this attempt is counted in. */
struct core_saved attempt_saved(const struct attempt *attempt, double run_s);

/* What is left of its task on each of its job's choices, or NULL if it cannot move. The answer is
 * kept for a while; attempt_left_s() allows for its age. */
const struct estimates *attempt_assess(struct core *core, struct attempt *attempt, double now);
double attempt_left_s(const struct attempt *attempt, size_t choice, double now);

double attempt_move_s(const struct core *core, const struct attempt *attempt);

/* True if it has run long enough to be worth a move that is not forced. This also lowers
 * core->wake_at to when it is worth another look. */
bool attempt_has_settled(struct core *core, const struct attempt *attempt, double now);

/* preempt.c */

/* Evicts attempts for the queued jobs that have a right to their room. */
void preempt_run(struct core *core, double now);

/* Likewise for the urgent ones. */
void preempt_for_deadlines(struct core *core, double now);

/* deadlines.c */

void deadlines_add(struct core *core, const struct job *job);

/* Visits the queued jobs whose deadlines are near and can still be met, the most urgent first. */
void deadlines_each_urgent(struct core *core, double now,
                           void (*visit)(void *context, struct job *job), void *context);

/* Starts those that have room, and evicts for the others. */
void deadlines_run(struct core *core, double now);

/* migrate.c */

/* Moves attempts off nodes that are drained or about to end, and onto faster idle devices. */
void migrate_run(struct core *core, double now);

/* nodes.c */

double nodes_next_loss(const struct core *core);
void nodes_lose_silent(struct core *core, double now);
void nodes_mark_lost(struct cluster *cluster, struct node *node);

/* reservation.c and quarantine.c. Expiring lowers core->wake_at to the next end. */

void reservation_end(struct cluster *cluster, struct node *node);
void reservations_expire(struct core *core, double now);

/* For a result that counts. */
void quarantine_note_result(struct core *core, const struct attempt *attempt,
                            const struct core_result *result, double now);
void quarantines_expire(struct core *core, double now);

/* schedule.c */

/* Starts the job's next attempt. Nothing may stand in the way of the choice. */
void schedule_start(struct core *core, const struct outlook *outlook, size_t choice);

/* why.c */

/* Call this before the job starts on `choice`. The caller frees the result. */
struct core_grounds *why_grounds(struct core *core, struct job *job, struct estimates *estimates,
                                 size_t choice, double now);

/* guard.c and hold.c */

/* Starts overdue jobs, or holds room for them, and lowers core->wake_at to when the next job will
 * be overdue. Returns false if it has more to do. */
bool guard_run(struct core *core, double now);

/* Takes note that the job starts where the search says. */
void guard_note_start(struct core *core, const struct job *job, const struct search *search);

/* Holds room for a job whose user is behind their share. False if it cannot be. */
bool guard_hold_for_share(struct core *core, struct job *job, double now);

bool guard_holds_pool(const struct core *core, const struct pool *pool);
bool guard_is_overdue(const struct core *core, const struct job *job, double now);
const struct hold *guard_find_hold(const struct core *core, uint64_t job);
void guard_drop_node(struct core *core, const struct node *node);
void guard_drop_all(struct core *core);
