/* status.c - a JobStatus, from the database's totals and from what the core knows right now. */
#include "daemon/server/handlers/target.h"

#include <math.h>

#include "daemon/server/rows.h"
#include "daemon/server/running.h"
#include "daemon/server/spec.h"
#include "db/results.h"

enum {
    MESSAGE_BYTES = 1024
}; /* keeps a page of a listing within a frame */

_Static_assert((int)CORE_QUEUED == TRIGA__STATE__QUEUED && (int)CORE_DONE == TRIGA__STATE__DONE &&
                   (int)CORE_CANCELLED == TRIGA__STATE__CANCELLED,
               "the core and the protocol number the states alike");

static char *or_empty(const char *text)
{
    return (char *)(text ? text : "");
}

static void set_simulated(Triga__JobStatus *status, bool simulated)
{
    status->simulation_case = TRIGA__JOB_STATUS__SIMULATION_SIMULATED;
    status->simulated = simulated;
}

static Triga__JobStatus *describe_job(struct call *call, const struct store_job *job)
{
    Triga__JobStatus *status = CALL_NEW(call, job_status);
    status->id = job->id;
    status->user = or_empty(job->user);
    status->name = bytes_of(job->name);
    status->kind = spec_kind_named(job->kind);
    if (call_may_act_for(call, job->uid))
        status->command = bytes_of(job->command);
    status->tasks = CALL_NEW(call, job_status__counts);
    status->exit_code = -1;
    status->submitted_at = job->submitted_at;
    status->started_at = NAN;
    status->ended_at = NAN;
    status->predicted_s = NAN;
    status->runtime_s = NAN;
    status->energy_j = NAN;
    status->share_done = NAN;
    status->left_s = NAN;
    return status;
}

static void add_ending(struct call *call, const struct store_job *job,
                       const struct store_result *result, Triga__JobStatus *status)
{
    status->reason = or_empty(result->reason);
    const Triga__TaskEnd *end = target_report(result->report, &call->arena);
    if (!end)
        return;
    status->exit_code = end->exit_code;
    if (call_may_act_for(call, job->uid))
        status->message = end->message;
    if (status->message.len > MESSAGE_BYTES)
        status->message.len = MESSAGE_BYTES;
}

static void add_progress(struct scheduler *scheduler, struct call *call,
                         const struct core_attempt *attempt, Triga__JobStatus *status)
{
    const Triga__Progress *progress = running_progress(scheduler, attempt);
    if (progress && !status->progress)
        status->progress = message_copy(&call->arena, progress);
}

static void add_headway(struct headway headway, Triga__JobStatus *status)
{
    status->share_done = headway.share;
    status->left_s = headway.left_s;
}

static void add_wait(struct scheduler *scheduler, uint32_t task_count, Triga__JobStatus *status)
{
    struct core_glance glance;
    if (!core_glance(scheduler->core, scheduler_now(scheduler), status->id, &glance))
        return;
    if (status->state == TRIGA__STATE__QUEUED)
        status->reason = or_empty(glance.reason);
    if (isnan(status->predicted_s))
        status->predicted_s = glance.predicted_s * task_count;
}

/* An attempt runs one task at a time; the rest of its range still waits. */
static void add_live_job(struct scheduler *scheduler, struct call *call,
                         const struct store_job *job, Triga__JobStatus *status)
{
    size_t count;
    struct core_open_attempt *open = core_job_attempts(scheduler->core, job->id, &count);
    for (size_t i = 0; i < count; i++) {
        if (open[i].remaining_count == 0)
            continue;
        status->tasks->running++;
        if (job->task_count == 1 || job->roles)
            add_progress(scheduler, call, open[i].attempt, status);
    }
    free(open);
    status->tasks->queued =
        job->task_count - job->done - job->failed - job->cancelled - status->tasks->running;
    status->state = status->tasks->running > 0 ? TRIGA__STATE__RUNNING : TRIGA__STATE__QUEUED;
    if (status->state == TRIGA__STATE__QUEUED)
        add_wait(scheduler, job->task_count, status);
    else
        add_headway(running_job_headway(scheduler, job->id), status);
}

/* Each input is a task, so no one worker knows the job's rate. */
static void add_input_rate(struct scheduler *scheduler, struct call *call,
                           const struct store_job *job, Triga__JobStatus *status)
{
    double seconds = (job->state ? job->ended_at : scheduler_now(scheduler)) - job->started_at;
    if (job->done == 0 || !(seconds > 0))
        return;
    Triga__NamedValue *rate = CALL_NEW(call, named_value);
    rate->name = "inputs_per_s";
    rate->value = job->done / seconds;
    rate->step = job->done;
    status->progress = CALL_NEW(call, progress);
    MESSAGE_ADD(&call->arena, status->progress, values, rate);
}

static void add_whole_job(struct scheduler *scheduler, struct call *call,
                          const struct store_job *job, Triga__JobStatus *status)
{
    status->tasks->done = job->done;
    status->tasks->failed = job->failed;
    status->tasks->cancelled = job->cancelled;
    status->node = or_empty(job->node);
    status->device = or_empty(job->device);
    status->device_model = or_empty(job->model);
    if (job->attempts > 0 &&
        (job->simulated_attempts == 0 || job->simulated_attempts == job->attempts))
        set_simulated(status, job->simulated_attempts > 0);
    status->started_at = job->started_at;
    status->ended_at = job->ended_at;
    status->predicted_s = job->predicted_s;
    status->runtime_s = job->runtime_s;
    status->energy_j = job->energy_j > 0 ? job->energy_j : NAN;

    if (job->state) {
        status->state = (Triga__State)rows_state(job->state);
        status->reason = or_empty(job->reason);
    }
    if (job->done == job->task_count)
        status->exit_code = 0;

    struct store_result failed;
    if (job->failed > 0 &&
        store_find_result(scheduler->db, job->id, job->first_failed, &failed, &call->arena))
        add_ending(call, job, &failed, status);
    if (!job->state)
        add_live_job(scheduler, call, job, status);
    if (status->kind == TRIGA__JOB_SPEC__KIND__INFER)
        add_input_rate(scheduler, call, job, status);
}

static void add_attempt(struct scheduler *scheduler, struct call *call, uint64_t id,
                        Triga__JobStatus *status)
{
    struct store_attempt attempt;
    if (!store_find_attempt(scheduler->db, id, &attempt, &call->arena))
        return;
    status->node = (char *)store_node_name(scheduler->db, attempt.node, &call->arena);
    status->device = or_empty(attempt.device);
    status->device_model = or_empty(attempt.model);
    set_simulated(status, attempt.simulated);
    status->started_at = attempt.started_at;
    status->predicted_s = attempt.predicted_s;
}

static void add_live_task(struct scheduler *scheduler, struct call *call,
                          const struct target *target, Triga__JobStatus *status)
{
    size_t count;
    struct core_open_attempt *open = core_job_attempts(scheduler->core, target->job.id, &count);
    for (size_t i = 0; i < count; i++) {
        if (target_remains_in(target, &open[i])) {
            status->state = TRIGA__STATE__RUNNING;
            add_attempt(scheduler, call, open[i].attempt->id, status);
            if (open[i].remaining[0].first != target->task)
                continue; /* It waits for those before it in the range. */
            add_progress(scheduler, call, open[i].attempt, status);
            add_headway(running_task_headway(scheduler, open[i].attempt), status);
        }
    }
    free(open);
    if (status->state == TRIGA__STATE__QUEUED)
        add_wait(scheduler, 1, status);
}

static void add_one_task(struct scheduler *scheduler, struct call *call,
                         const struct target *target, Triga__JobStatus *status)
{
    struct store_result result;
    if (store_find_result(scheduler->db, target->job.id, target->task, &result, &call->arena)) {
        status->state = (Triga__State)rows_state(result.state);
        status->ended_at = result.ended_at;
        status->runtime_s = result.runtime_s;
        add_attempt(scheduler, call, result.attempt, status);
        add_ending(call, &target->job, &result, status);
    } else {
        add_live_task(scheduler, call, target, status);
    }
    status->tasks->queued = status->state == TRIGA__STATE__QUEUED;
    status->tasks->running = status->state == TRIGA__STATE__RUNNING;
    status->tasks->done = status->state == TRIGA__STATE__DONE;
    status->tasks->failed = status->state == TRIGA__STATE__FAILED;
    status->tasks->cancelled = status->state == TRIGA__STATE__CANCELLED;
}

Triga__JobStatus *target_status(struct scheduler *scheduler, struct call *call,
                                const struct target *target)
{
    Triga__JobStatus *status = describe_job(call, &target->job);
    if (target->one_task)
        add_one_task(scheduler, call, target, status);
    else
        add_whole_job(scheduler, call, &target->job, status);
    status->settled = target_is_settled(scheduler, target);
    return status;
}
