/* decisions.c - carries out what the core has decided: first the rows, then the orders. */
#include "daemon/server/scheduler.h"

#include <math.h>
#include <stdio.h>

#include "common/log.h"
#include "common/units.h"
#include "daemon/core/sharing.h"
#include "daemon/server/connection.h"
#include "daemon/server/hooks.h"
#include "daemon/server/learning/grounds.h"
#include "daemon/server/learning/refit.h"
#include "daemon/server/meeting.h"
#include "daemon/server/orders.h"
#include "daemon/server/rows.h"
#include "db/results.h"

static void start_attempt(struct scheduler *scheduler, struct node *node,
                          const struct core_attempt *attempt)
{
    struct tg_arena arena = {0};
    struct store_attempt row = rows_from_attempt(attempt, &arena);
    row.node_name = node->name;
    row.grounds = grounds_pack(core_why_started(scheduler->core, attempt->id),
                               scheduler->policy->name, attempt->started_at, &arena);
    node->has_worked = true;
    store_open_attempt(scheduler->db, &row);
    scheduler->news.starts++;
    tg_arena_fini(&arena);
    meeting_note_start(scheduler, attempt);
    orders_start(scheduler, attempt, &attempt->range, 1);
}

static void evict_attempt(struct scheduler *scheduler, const struct node *node,
                          const struct core_decision *decision)
{
    const struct core_attempt *attempt = decision->attempt;
    struct store_attempt row = {
        .id = attempt->id,
        .evicted = decision->reason,
        .evicted_for = attempt->eviction.for_job,
        .evicted_at = attempt->eviction.at,
    };
    store_evict_attempt(scheduler->db, &row);
    orders_evict(node, attempt->id);
}

static void close_attempt(struct scheduler *scheduler, struct node *node,
                          const struct core_decision *decision)
{
    struct store_attempt row = rows_from_record(decision->attempt->id, decision->record);
    store_close_attempt(scheduler->db, &row);
    refit_note_record(scheduler->refit);
    node_clear_progress(node, row.id);
    node->has_worked = true;
    node->busy_at = scheduler_now(scheduler);
}

static void end_tasks(struct scheduler *scheduler, const struct core_decision *decision)
{
    struct store_result result = {
        .job = decision->job,
        .task = decision->tasks.first,
        .count = decision->tasks.count,
        .state = core_state_name(decision->state),
        .reason = decision->reason,
        .ended_at = scheduler_now(scheduler),
        .runtime_s = NAN,
    };
    store_add_result(scheduler->db, &result);
    news_touch_job(&scheduler->news, decision->job);
}

static void end_job(struct scheduler *scheduler, const struct core_decision *decision)
{
    store_end_job(scheduler->db, decision->job, core_state_name(decision->state), decision->reason,
                  scheduler_now(scheduler));
    hooks_hold_job_end(scheduler->hooks, scheduler->db, decision->job);
}

static void retry_task(struct scheduler *scheduler, const struct core_decision *decision)
{
    const struct core_retry *retry = &decision->retry;
    struct store_retry row = {
        .job = decision->job,
        .task = retry->task,
        .failures = retry->failures,
        .losses = retry->losses,
        .avoid_node = retry->avoid_node,
        .attempt = retry->attempt,
        .not_before = retry->not_before,
        .evictions = retry->evictions,
        .ran_s = retry->saved.ran_s,
        .work_s = retry->saved.work_s,
        .work_on = retry->saved.work_on,
    };
    store_put_retry(scheduler->db, &row);
}

static void lose_node(struct scheduler *scheduler, const struct node *node)
{
    tg_log_warning("node %s is lost: it has been silent for %s", node->name,
                   tg_duration_text(scheduler->config->node_timeout_s).text);
    store_lose_node(scheduler->db, node->id);
    hooks_hold_node_loss(scheduler->hooks, node->name);
    if (node->connection)
        connection_close(node->connection);
}

static void log_quarantine(const struct scheduler *scheduler, const struct node *node,
                           const char *device)
{
    double until = core_quarantined_until(scheduler->core, node->id, device);
    tg_log_warning("%s%snode %s keeps failing jobs, and is in quarantine for %s",
                   device ? device : "", device ? " of " : "", node->name,
                   tg_duration_text(until - scheduler_now(scheduler)).text);
}

static void carry_out(struct scheduler *scheduler, const struct core_decision *decision)
{
    struct node *node = node_by_id(&scheduler->nodes, decision->node);
    switch (decision->kind) {
    case CORE_START_ATTEMPT:
        start_attempt(scheduler, node, decision->attempt);
        break;
    case CORE_STOP_ATTEMPT:
    case CORE_ATTEMPT_SUPERSEDED:
        store_stop_attempt(scheduler->db, decision->attempt->id,
                           decision->kind == CORE_ATTEMPT_SUPERSEDED);
        orders_stop(node, decision->attempt->id);
        break;
    case CORE_EVICT_ATTEMPT:
        evict_attempt(scheduler, node, decision);
        break;
    case CORE_STOP_TASK:
        orders_stop_task(node, decision->attempt->id, decision->tasks.first);
        break;
    case CORE_TASKS_ENDED:
        end_tasks(scheduler, decision);
        break;
    case CORE_RETRY_TASK:
        retry_task(scheduler, decision);
        break;
    case CORE_ATTEMPT_CLOSED:
        close_attempt(scheduler, node, decision);
        break;
    case CORE_JOB_ENDED:
        end_job(scheduler, decision);
        break;
    case CORE_NODE_LOST:
        lose_node(scheduler, node);
        break;
    case CORE_QUARANTINED:
        log_quarantine(scheduler, node, decision->device);
        break;
    }
}

void scheduler_settle(struct scheduler *scheduler)
{
    struct core_decision decision;
    while (core_next_decision(scheduler->core, &decision)) {
        carry_out(scheduler, &decision);
        waiting_touch(&scheduler->waiting, decision.job);
    }
    scheduler->pass_due = true;
}

void scheduler_cancel_unadmitted(struct scheduler *scheduler, const struct store_job *job,
                                 const char *reason)
{
    struct core_decision decision = {
        .job = job->id, .tasks = {0, job->task_count}, .state = CORE_CANCELLED};
    snprintf(decision.reason, sizeof decision.reason, "%s", reason);
    end_tasks(scheduler, &decision);
    end_job(scheduler, &decision);
}
