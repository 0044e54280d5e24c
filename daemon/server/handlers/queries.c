/* queries.c - the requests that read jobs. */
#include "daemon/server/handlers/handlers.h"

#include "daemon/server/handlers/evictions.h"
#include "daemon/server/handlers/gang_notes.h"
#include "daemon/server/handlers/target.h"
#include "daemon/server/rows.h"
#include "daemon/server/spec.h"
#include "db/results.h"
#include "proto/limits.h"

enum {
    PAGE_ROWS = 1000,
    SHOWN_ATTEMPTS = 20,
};

int handle_wait(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__Wait *wait = call->request->wait;
    struct target target;
    if (target_find(scheduler, call, wait->target, &target, err) < 0)
        return -1;
    if (!call->impatient && !target_is_settled(scheduler, &target))
        return waiting_park(&scheduler->waiting, call, target.job.id, wait->timeout_s);
    call->reply.body_case = TRIGA__REPLY__BODY_STATUS;
    call->reply.status = target_status(scheduler, call, &target);
    return CALL_DONE;
}

static Triga__JobDetails__Attempt *describe_attempt(struct scheduler *scheduler, struct call *call,
                                                    const struct store_attempt *row)
{
    struct shape granted = rows_granted_shape(row);
    Triga__JobDetails__Attempt *attempt = CALL_NEW(call, job_details__attempt);
    attempt->id = row->id;
    attempt->first_task = row->first_task;
    attempt->task_count = row->task_count;
    attempt->node = (char *)store_node_name(scheduler->db, row->node, &call->arena);
    attempt->shape = tg_arena_format(&call->arena, "%s%s", shape_text(&granted).text,
                                     row->simulated ? " (simulated)" : "");
    attempt->end = tg_arena_strdup(&call->arena, row->ending ? row->ending : "");
    attempt->started_at = row->started_at;
    attempt->predicted_s = row->predicted_s;
    attempt->stage_s = row->staging_s;
    attempt->load_s = row->load_s;
    attempt->run_s = row->run_s;
    evictions_describe(call, row, attempt);
    return attempt;
}

static void add_attempts(struct scheduler *scheduler, struct call *call,
                         const struct target *target, Triga__JobDetails *details)
{
    Triga__JobDetails__Attempt **slots =
        tg_arena_calloc(&call->arena, SHOWN_ATTEMPTS, sizeof *slots);
    details->attempts = slots + SHOWN_ATTEMPTS;

    struct store_attempt row;
    struct sql_rows *rows = store_attempts_of_job(scheduler->db, target->job.id);
    while (details->n_attempts < SHOWN_ATTEMPTS && SQL_NEXT(rows, &row)) {
        if (!target_is_among(target, row.first_task, row.task_count))
            continue;
        *--details->attempts = describe_attempt(scheduler, call, &row);
        details->n_attempts++;
    }
    sql_stop(rows);
    details->attempt_count = target->one_task ? details->n_attempts : target->job.attempts;
}

static Triga__TaskEnd *report_of_task(struct scheduler *scheduler, struct call *call, uint64_t job,
                                      uint32_t task)
{
    struct store_result result;
    if (!store_find_result(scheduler->db, job, task, &result, &call->arena))
        return NULL;
    Triga__TaskEnd *end = target_report(result.report, &call->arena);
    if (end)
        end->n_outputs = 0;
    return end;
}

static Triga__TaskEnd *last_end(struct scheduler *scheduler, struct call *call,
                                const struct target *target, const Triga__JobDetails *details)
{
    if (target->one_task)
        return report_of_task(scheduler, call, target->job.id, target->task);
    if (target->job.failed > 0)
        return report_of_task(scheduler, call, target->job.id, target->job.first_failed);
    Triga__TaskEnd *end = NULL;
    for (size_t i = details->n_attempts; i > 0 && !end; i--)
        end = report_of_task(scheduler, call, target->job.id, details->attempts[i - 1]->first_task);
    return end;
}

/* A listing would have to read each job's result for these. A gang's are those of rank 0. */
static void add_last_values(struct scheduler *scheduler, struct call *call,
                            const struct target *target, Triga__JobStatus *status)
{
    bool is_one = target->one_task || target->job.task_count == 1 || target->job.roles;
    if (!is_one || status->progress)
        return;
    const Triga__TaskEnd *end =
        report_of_task(scheduler, call, target->job.id, target->one_task ? target->task : 0);
    status->progress = end ? end->progress : NULL;
}

int handle_show(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    struct target target;
    if (target_find(scheduler, call, call->request->show, &target, err) < 0)
        return -1;
    Triga__JobDetails *details = CALL_REPLY(call, DETAILS, details, job_details);
    details->status = target_status(scheduler, call, &target);
    details->gang = gang_notes_describe(scheduler, target.job.id, &call->arena);
    details->is_own = target.job.uid == call->uid;
    add_attempts(scheduler, call, &target, details);
    evictions_add_checkpoint(scheduler, &target, details);
    add_last_values(scheduler, call, &target, details->status);
    if (call_may_act_for(call, target.job.uid)) {
        details->spec = spec_load(scheduler->db, target.job.id, &call->arena);
        details->spec->priority = target.job.priority;
        details->spec->time_limit_s = target.job.time_limit_s;
        spec_hide_values(details->spec);
        details->last_end = last_end(scheduler, call, &target, details);
    }
    return CALL_DONE;
}

static void add_line(struct scheduler *scheduler, struct call *call, Triga__JobList *list)
{
    size_t count;
    struct core_in_line *line = core_lineup(scheduler->core, scheduler_now(scheduler), &count);
    for (size_t i = 0; i < count; i++) {
        Triga__JobList__Place *place = CALL_NEW(call, job_list__place);
        place->job = line[i].job;
        place->expected_start_s = line[i].expected_start - scheduler_now(scheduler);
        MESSAGE_ADD(&call->arena, list, line, place);
    }
    free(line);
}

int handle_list_jobs(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    (void)err;
    const Triga__ListJobs *wanted = call->request->list_jobs;
    Triga__JobList *list = CALL_REPLY(call, JOBS, jobs, job_list);
    if (wanted->with_line)
        add_line(scheduler, call, list);
    struct sql_rows *rows = wanted->all ? store_jobs(scheduler->db, wanted->after)
                                        : store_unfinished_jobs(scheduler->db, wanted->after);
    struct target target = {0};
    while ((list->more = SQL_NEXT(rows, &target.job)) && list->n_jobs < PAGE_ROWS) {
        /* The status borrows the row's strings, which the next row replaces. */
        Triga__JobStatus *status = target_status(scheduler, call, &target);
        MESSAGE_ADD(&call->arena, list, jobs, message_copy(&call->arena, status));
    }
    sql_stop(rows);
    return CALL_DONE;
}

/* `attempt` is the last one looked up, which most results share with the one before. */
static Triga__ResultList__Result *describe_result(struct scheduler *scheduler, struct call *call,
                                                  const struct store_result *row,
                                                  struct store_attempt *attempt)
{
    Triga__ResultList__Result *result = CALL_NEW(call, result_list__result);
    result->task = row->task;
    result->count = row->count;
    result->state = (Triga__State)rows_state(row->state);
    result->reason = tg_arena_strdup(&call->arena, row->reason ? row->reason : "");
    result->end = target_report(row->report, &call->arena);
    if (row->attempt != attempt->id)
        store_find_attempt(scheduler->db, row->attempt, attempt, &call->arena);
    if (attempt->device) {
        result->node = (char *)store_node_name(scheduler->db, attempt->node, &call->arena);
        result->device = (char *)attempt->device;
    }
    return result;
}

int handle_list_results(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__ListResults *wanted = call->request->list_results;
    struct target target;
    if (target_find_own_job(scheduler, call, wanted->job, &target, err) < 0)
        return -1;

    Triga__ResultList *list = CALL_REPLY(call, RESULTS, results, result_list);
    struct store_attempt attempt = {0};
    struct store_result row;
    struct sql_rows *rows = store_results(scheduler->db, wanted->job, wanted->first_task);
    size_t bytes = 0;
    while ((list->more = SQL_NEXT(rows, &row)) && list->n_results < PAGE_ROWS &&
           bytes < MAX_CHUNK_BYTES) {
        MESSAGE_ADD(&call->arena, list, results, describe_result(scheduler, call, &row, &attempt));
        bytes += row.report.size;
    }
    sql_stop(rows);
    return CALL_DONE;
}
