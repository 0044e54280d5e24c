/* retry.c - failed tasks run again, under their job's own id. */
#include "daemon/server/handlers/target.h"

#include <errno.h>
#include <inttypes.h>

#include "daemon/server/rows.h"
#include "daemon/server/spec.h"
#include "db/amend.h"
#include "db/expiry.h"
#include "db/results.h"

typedef TG_ARRAY(struct core_range) range_list;

/* A restart would give a task back to the open attempt that it failed in. */
static bool is_free_to_retry(const struct scheduler *scheduler, const struct store_result *result)
{
    struct core_open_attempt open;
    return rows_state(result->state) == CORE_FAILED &&
           (!core_find_attempt(scheduler->core, result->attempt, &open) ||
            open.attempt->superseded);
}

static void list_failed(struct scheduler *scheduler, const struct target *target,
                        range_list *failed)
{
    struct store_result result;
    struct sql_rows *rows = store_results(scheduler->db, target->job.id, target->task);
    while (SQL_NEXT(rows, &result) && (!target->one_task || result.task <= target->task)) {
        if (is_free_to_retry(scheduler, &result))
            TG_PUSH(failed, target->one_task ? (struct core_range){target->task, 1}
                                             : (struct core_range){result.task, result.count});
    }
    sql_stop(rows);
}

static int check_job(struct scheduler *scheduler, const struct store_job *job,
                     const Triga__JobSpec *spec, struct tg_error *err)
{
    if (spec->forward_input || spec->terminal)
        return tg_fail(err, EINVAL, "job %" PRIu64 " read the input of `triga run`; run it afresh",
                       job->id);
    if (job->expired & EXPIRED_FILES)
        return tg_fail(err, EINVAL, "the files of job %" PRIu64 " have expired; submit it afresh",
                       job->id);
    return job->state ? sharing_check_queue(scheduler, job->uid, 1, err) : 0;
}

/* Its members can only run together, so all of them do. */
static int retry_gang(struct scheduler *scheduler, struct call *call, struct target *target,
                      struct tg_error *err)
{
    struct store_job *job = &target->job;
    size_t open_count;
    free(core_job_attempts(scheduler->core, job->id, &open_count));
    if (target->one_task || !job->state || open_count > 0)
        return tg_fail(err, EINVAL,
                       "job %" PRIu64 " is a gang: retry all of it, once every member has stopped",
                       job->id);
    store_forget_results(scheduler->db, job->id, 0, job->task_count);
    store_reopen_job(scheduler->db, job->id);
    if (scheduler_restore_job(scheduler, job, err) < 0)
        return -1;
    core_retry_tasks(scheduler->core, scheduler_now(scheduler), job->id, NULL, 0);
    call->reply.jobs_changed->tasks += job->task_count;
    return 1;
}

static int retry_ranges(struct scheduler *scheduler, struct call *call, const struct store_job *job,
                        const range_list *failed, struct tg_error *err)
{
    struct core *core = scheduler->core;
    double now = scheduler_now(scheduler);
    if (!core_retry_tasks(core, now, job->id, failed->items, failed->count)) {
        if (scheduler_restore_job(scheduler, job, err) < 0)
            return -1;
        core_retry_tasks(core, now, job->id, failed->items, failed->count);
    }
    TG_FOREACH (tasks, failed) {
        store_forget_results(scheduler->db, job->id, tasks->first, tasks->count);
        call->reply.jobs_changed->tasks += tasks->count;
    }
    store_reopen_job(scheduler->db, job->id);
    return 1;
}

int retry_failed_tasks(struct scheduler *scheduler, struct call *call, struct target *target,
                       struct tg_error *err)
{
    if (target->job.failed == 0)
        return 0;
    struct tg_arena arena = {0};
    const Triga__JobSpec *spec = spec_load(scheduler->db, target->job.id, &arena);
    int status = check_job(scheduler, &target->job, spec, err);
    bool is_gang = spec->n_roles > 0;
    tg_arena_fini(&arena);
    if (status < 0)
        return -1;
    if (is_gang)
        return retry_gang(scheduler, call, target, err);

    range_list failed = {0};
    list_failed(scheduler, target, &failed);
    if (failed.count > 0)
        status = retry_ranges(scheduler, call, &target->job, &failed, err);
    TG_ARRAY_FREE(&failed);
    return status;
}
