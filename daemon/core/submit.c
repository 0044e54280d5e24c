/* Events about jobs: submitting, cancelling, and what follows when one ends. */
#include "daemon/core/state.h"

#include <errno.h>
#include <inttypes.h>

#include "daemon/core/gang.h"

static int check_job(const struct core *core, const struct core_job *spec, struct tg_error *err)
{
    if (jobs_find(&core->jobs, spec->id))
        return tg_fail(err, EEXIST, "there is already a job %" PRIu64, spec->id);
    if (spec->user == CORE_ANY_USER)
        return tg_fail(err, EINVAL, "%" PRIu32 " is not a user's id", spec->user);
    if (spec->task_count < 1 || spec->task_count > CORE_MAX_TASKS)
        return tg_fail(err, EINVAL, "a job has from 1 to %d tasks, not %" PRIu32, CORE_MAX_TASKS,
                       spec->task_count);
    if (spec->option_count < 1 || spec->option_count > CORE_MAX_OPTIONS)
        return tg_fail(err, EINVAL, "a job has from 1 to %d options, not %zu", CORE_MAX_OPTIONS,
                       spec->option_count);
    return spec->role_count > 0 ? cast_check(spec, err) : 0;
}

struct job *job_admit(struct core *core, const struct core_job *spec, bool *orphaned,
                      struct tg_error *err)
{
    if (check_job(core, spec, err) < 0)
        return NULL;
    struct request *request = request_get(&core->requests, &core->cluster, spec);
    request->account = accounts_user(&core->accounts, spec->user);
    request->rough->account = request->account;
    request->account->jobs++;
    struct job *job = jobs_add(&core->jobs, spec, request);

    deadlines_add(core, job);

    *orphaned = false;
    for (size_t i = 0; i < spec->after_count; i++) {
        struct job *parent = jobs_find(&core->jobs, spec->after[i]);
        if (!parent || parent == job)
            continue;
        if (job_outcome(parent) != CORE_QUEUED) {
            *orphaned |= job_outcome(parent) != CORE_DONE;
            continue;
        }
        TG_PUSH(&job_progress(parent)->dependants, job->id);
        TG_PUSH(&job_progress(job)->parents, parent->id);
        job->parents_left++;
    }
    return job;
}

void job_forget(struct core *core, struct job *job)
{
    struct request *request = job->request;
    queue_remove(&core->queue, job);
    jobs_remove(&core->jobs, job);
    request_drop(&core->requests, request);
}

void job_write_off(struct core *core, struct job *job, struct core_range tasks,
                   enum core_state state, const char *reason)
{
    job_end_tasks(job, tasks, state, reason);
    decisions_add(&core->decisions,
                  (struct core_decision){
                      .kind = CORE_TASKS_ENDED, .job = job->id, .tasks = tasks, .state = state},
                  reason);
}

static void cancel_in_attempt(struct core *core, struct attempt *attempt, struct core_range range,
                              const char *reason)
{
    struct core_range tasks = ranges_take(&attempt->remaining, range);
    if (tasks.count == 0)
        return;
    for (; tasks.count; tasks = ranges_take(&attempt->remaining, range))
        job_write_off(core, attempt->job, tasks, CORE_CANCELLED, reason);

    attempt->shown.stopping = attempt->remaining.tasks == 0;
    struct core_decision stop = {.kind = CORE_STOP_ATTEMPT, .attempt = &attempt->shown};
    if (!attempt->shown.stopping) {
        stop.kind = CORE_STOP_TASK;
        stop.tasks = range;
    }
    decisions_add(&core->decisions, stop, reason);
}

static void cancel_retry(struct core *core, struct retry *retry, const char *reason)
{
    if (!retry || retry->phase == RETRY_RUNNING)
        return;
    job_take_retry(&core->jobs, retry);
    job_write_off(core, retry->job, (struct core_range){retry->state.task, 1}, CORE_CANCELLED,
                  reason);
}

/* The range is one task, or all of them. Returns whether any had not ended. */
static bool cancel(struct core *core, struct job *job, struct core_range range, const char *reason)
{
    struct progress *progress = job_progress(job);
    uint32_t cancelled = progress->tasks[CORE_CANCELLED];
    for (struct core_range tasks = job_take_fresh(job, range); tasks.count;
         tasks = job_take_fresh(job, range))
        job_write_off(core, job, tasks, CORE_CANCELLED, reason);
    for (struct attempt *attempt = progress->attempts; attempt; attempt = attempt->next)
        cancel_in_attempt(core, attempt, range, reason);

    if (range.count == 1) {
        cancel_retry(core, job_find_retry(job, range.first), reason);
    } else {
        struct retry *retry;
        struct retry *next;
        HASH_ITER (hh, progress->retries, retry, next)
            cancel_retry(core, retry, reason);
    }
    return progress->tasks[CORE_CANCELLED] > cancelled;
}

static void cancel_orphan(struct core *core, struct job *job)
{
    cancel(core, job, (struct core_range){0, job->task_count}, "dependency_failed");
}

static void enqueue(struct core *core, struct job *job, double now)
{
    struct policy *policy = core->config.policy;
    if (job->seat.tasks == 0 && job->seat.has_arrived)
        job->seat.waiting_since = now;
    struct ranking ranking = core_ranking(core, now);
    queue_sync(&core->queue, job, &ranking);
    if (job->seat.tasks == 0 || job->seat.has_arrived)
        return;

    job->seat.has_arrived = true;
    if (policy->arrived) {
        struct view_source source = core_view_source(core, now);
        const struct policy_job *arrival = view_build_arrival(&core->view, &source, job);
        if (arrival)
            policy->arrived(policy, arrival, now);
    }
}

/* Jobs that have lost their last task, and whose ends are still to be announced. */
struct endings {
    struct job **items;
    size_t count;
    size_t capacity;
};

static void announce_end(struct core *core, struct job *job, double now, struct endings *endings)
{
    enum core_state state = job_outcome(job);
    job->has_ended = true;
    job->request->account->jobs--;
    queue_remove(&core->queue, job);
    decisions_add(&core->decisions,
                  (struct core_decision){.kind = CORE_JOB_ENDED, .job = job->id, .state = state},
                  job->progress->reasons[state]);

    TG_FOREACH (id, &job->progress->dependants) {
        struct job *dependant = jobs_find(&core->jobs, *id);
        if (!dependant || job_outcome(dependant) != CORE_QUEUED)
            continue;
        if (state != CORE_DONE) {
            cancel_orphan(core, dependant);
            TG_PUSH(endings, dependant);
        } else if (--dependant->parents_left == 0) {
            dependant->seat.waiting_since = now;
            enqueue(core, dependant, now);
        }
    }
}

void job_settle(struct core *core, struct job *job, double now)
{
    if (job->gang)
        gang_review(core, job);
    if (job_outcome(job) == CORE_QUEUED) {
        enqueue(core, job, now);
        return;
    }

    /* A chain of dependants may be a million long, so this is a list and not a recursion. */
    struct endings endings = {0};
    while (job) {
        if (!job->has_ended)
            announce_end(core, job, now, &endings);
        if (!job->progress->attempts)
            job_forget(core, job);
        job = endings.count ? endings.items[--endings.count] : NULL;
    }
    TG_ARRAY_FREE(&endings);
}

int core_submit(struct core *core, double now, const struct core_job *job, struct tg_error *err)
{
    bool orphaned;
    struct job *added = job_admit(core, job, &orphaned, err);
    if (!added)
        return -1;
    if (orphaned)
        cancel_orphan(core, added);
    job_settle(core, added, now);
    return 0;
}

static bool cancel_on_request(struct core *core, struct job *job, struct core_range range,
                              double now)
{
    if (!cancel(core, job, range, "cancelled"))
        return false;
    job_settle(core, job, now);
    return true;
}

bool core_cancel_job(struct core *core, double now, uint64_t job)
{
    struct job *known = jobs_find(&core->jobs, job);
    return known && cancel_on_request(core, known, (struct core_range){0, known->task_count}, now);
}

bool core_cancel_task(struct core *core, double now, uint64_t job, uint32_t task)
{
    struct job *known = jobs_find(&core->jobs, job);
    return known && task < known->task_count &&
           cancel_on_request(core, known, (struct core_range){task, 1}, now);
}

bool core_hold_job(struct core *core, double now, uint64_t job, bool held)
{
    struct job *known = jobs_find(&core->jobs, job);
    if (!known || known->has_ended || known->held == held)
        return false;
    known->held = held;
    if (!held)
        known->seat.waiting_since = now;
    enqueue(core, known, now);
    return true;
}
