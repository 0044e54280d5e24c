/* change_jobs.c - cancel, hold, release and update, and the ranges that retry.c shares. */
#include "daemon/server/handlers/handlers.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "common/macros.h"
#include "daemon/server/handlers/target.h"
#include "daemon/server/orders.h"
#include "db/amend.h"

enum {
    JOBS_PER_REQUEST = 1000
};

static int hold(struct scheduler *scheduler, struct call *call, struct target *target,
                struct tg_error *err TG_UNUSED)
{
    struct store_job *job = &target->job;
    bool is_imposed = call->uid != job->uid;
    bool changed = core_hold_job(scheduler->core, scheduler_now(scheduler), job->id, true);
    if (job->state || (!changed && (job->held_by_admin || !is_imposed)))
        return 0;
    job->held = true;
    job->held_by_admin = is_imposed;
    store_amend_job(scheduler->db, job);
    return 1;
}

static int release(struct scheduler *scheduler, struct call *call, struct target *target,
                   struct tg_error *err)
{
    struct store_job *job = &target->job;
    if (job->held_by_admin && !call_is_from_admin(call))
        return tg_fail(err, EACCES,
                       "an admin held job %" PRIu64 ", so only an admin may release it", job->id);
    if (!core_hold_job(scheduler->core, scheduler_now(scheduler), job->id, false))
        return 0;
    job->held = false;
    job->held_by_admin = false;
    store_amend_job(scheduler->db, job);
    return 1;
}

static int check_time_limit(struct scheduler *scheduler, const struct call *call,
                            const struct store_job *job, double limit_s, struct tg_error *err)
{
    if (!isfinite(limit_s) || limit_s < 0)
        return tg_fail(err, EINVAL, "--time must be finite, and 0 or more");
    if (call_is_from_admin(call))
        return 0;
    bool is_longer = job->time_limit_s > 0 && (limit_s == 0 || limit_s > job->time_limit_s);
    if (is_longer && core_runs_in_held_room(scheduler->core, job->id))
        return tg_fail(err, EACCES,
                       "job %" PRIu64 " runs in room that is held for another job, so only an "
                       "admin may give it more time",
                       job->id);
    return sharing_check_time(scheduler, job->uid, limit_s, err);
}

static void tell_nodes(struct scheduler *scheduler, const struct store_job *job)
{
    size_t count;
    struct core_open_attempt *open = core_job_attempts(scheduler->core, job->id, &count);
    for (size_t i = 0; i < count; i++)
        orders_limit_time(node_of_attempt(&scheduler->nodes, open[i].attempt), open[i].attempt->id,
                          job->time_limit_s);
    free(open);
}

static int update(struct scheduler *scheduler, struct call *call, struct target *target,
                  struct tg_error *err)
{
    const Triga__ChangeJobs *request = call->request->change_jobs;
    struct store_job *job = &target->job;
    if (job->state)
        return 0;
    if (request->new_time_limit_case) {
        if (check_time_limit(scheduler, call, job, request->time_limit_s, err) < 0)
            return -1;
        job->time_limit_s = request->time_limit_s;
        tell_nodes(scheduler, job);
    }
    if (request->new_priority_case) {
        job->priority = request->priority;
        job->priority_is_global = call_is_from_admin(call);
    }
    struct core_update update = {job->priority, job->priority_is_global, job->time_limit_s};
    core_update_job(scheduler->core, scheduler_now(scheduler), job->id, &update);
    store_amend_job(scheduler->db, job);
    return 1;
}

static const struct action {
    job_change *change;
    struct sql_rows *(*candidates)(struct sql *db, uint64_t after);
} actions[] = {
    [TRIGA__CHANGE_JOBS__ACTION__HOLD] = {hold, store_unfinished_jobs},
    [TRIGA__CHANGE_JOBS__ACTION__RELEASE] = {release, store_held_jobs},
    [TRIGA__CHANGE_JOBS__ACTION__RETRY] = {retry_failed_tasks, store_jobs},
    [TRIGA__CHANGE_JOBS__ACTION__UPDATE] = {update, store_unfinished_jobs},
};

static int change(struct scheduler *scheduler, struct call *call, const struct action *action,
                  struct target *target, struct tg_error *err)
{
    int changed = action->change(scheduler, call, target, err);
    if (changed > 0) {
        MESSAGE_ADD(&call->arena, call->reply.jobs_changed, jobs, target->job.id);
        news_touch_job(&scheduler->news, target->job.id);
    }
    return changed;
}

static void change_page(struct scheduler *scheduler, struct call *call, const struct action *action)
{
    const Triga__ChangeJobs *request = call->request->change_jobs;
    Triga__JobsChanged *reply = call->reply.jobs_changed;
    TG_ARRAY(uint64_t) own = {0};
    struct store_job row;
    struct sql_rows *rows = action->candidates(scheduler->db, TG_MAX(request->first->job, 1U) - 1);
    for (int seen = 0; !reply->next && SQL_NEXT(rows, &row) && row.id <= request->last; seen++) {
        if (seen == JOBS_PER_REQUEST)
            reply->next = row.id;
        else if (call_may_act_for(call, row.uid))
            TG_PUSH(&own, row.id);
    }
    sql_stop(rows);

    TG_FOREACH (id, &own) {
        struct target target;
        struct tg_error why;
        if (target_find_own_job(scheduler, call, *id, &target, &why) < 0 ||
            change(scheduler, call, action, &target, &why) < 0)
            MESSAGE_ADD(&call->arena, reply, refusals, tg_arena_strdup(&call->arena, why.message));
    }
    TG_ARRAY_FREE(&own);
}

int handle_change_jobs(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__ChangeJobs *request = call->request->change_jobs;
    if ((size_t)request->action >= TG_COUNT(actions))
        return tg_fail(err, EINVAL, "the daemon does not know this change to a job; upgrade it");
    if (!request->first)
        return tg_fail(err, EINVAL, "the request names no job");
    if (request->first->one_task && request->action != TRIGA__CHANGE_JOBS__ACTION__RETRY)
        return tg_fail(err, EINVAL, "a job is changed as a whole; write %" PRIu64,
                       request->first->job);

    const struct action *action = &actions[request->action];
    struct target target;
    CALL_REPLY(call, JOBS_CHANGED, jobs_changed, jobs_changed);
    if (request->last)
        change_page(scheduler, call, action);
    else if (target_find_own(scheduler, call, request->first, &target, err) < 0 ||
             change(scheduler, call, action, &target, err) < 0)
        return -1;
    scheduler_settle(scheduler);
    return CALL_DONE;
}

int handle_cancel(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    struct target target;
    if (target_find_own(scheduler, call, call->request->cancel, &target, err) < 0)
        return -1;
    const struct store_job *job = &target.job;
    Triga__Cancelled *cancelled = CALL_REPLY(call, CANCELLED, cancelled, cancelled);
    if (target.one_task)
        cancelled->tasks =
            core_cancel_task(scheduler->core, scheduler_now(scheduler), job->id, target.task);
    else if (core_cancel_job(scheduler->core, scheduler_now(scheduler), job->id))
        cancelled->tasks = job->task_count - job->done - job->failed - job->cancelled;
    scheduler_settle(scheduler);
    return CALL_DONE;
}
