#include "daemon/core/job.h"

#include <assert.h>
#include <stdio.h>
#include <utlist.h>

#include "common/macros.h"
#include "common/text.h"

#include "daemon/core/attempt.h"

static bool is_due_before(const void *a, const void *b)
{
    const struct retry *first = a;
    const struct retry *second = b;
    if (first->state.not_before != second->state.not_before)
        return first->state.not_before < second->state.not_before;
    return first->task < second->task;
}

static const struct heap_order by_due = {is_due_before, offsetof(struct retry, slot)};

struct job *jobs_find(const struct jobs *jobs, uint64_t id)
{
    struct job *job = NULL;
    if (id <= jobs->highest_id)
        TABLE_FIND(jobs->table, id, job);
    return job;
}

int64_t job_standing(int32_t priority, bool is_global)
{
    return priority * (is_global ? INT64_C(1) << 32 : 1);
}

struct job *jobs_add(struct jobs *jobs, const struct core_job *spec, struct request *request)
{
    struct job *job = TG_NEW(struct job);
    *job = (struct job){
        .id = spec->id,
        .standing = job_standing(spec->priority, spec->priority_is_global),
        .request = request,
        .seat.waiting_since = spec->submitted_at,
        .signature = spec->signature,
        .size = spec->size > 0 && isfinite(spec->size) ? spec->size : 0,
        .time_limit_s = spec->time_limit_s > 0 ? spec->time_limit_s : INFINITY,
        .deadline_at = spec->deadline_at > 0 ? spec->deadline_at : INFINITY,
        .submitted_at = spec->submitted_at,
        .warm = cluster_warm_hash(spec->warm_key),
        .range_s = spec->checkpoints ? 0 : (float)spec->range_s,
        .task_count = spec->task_count,
        .most_running = spec->most_running,
        .retries = spec->retries,
        .no_rerun = spec->no_rerun,
        .repeatable = spec->repeatable,
        .warm_is_files = spec->warm_key && tg_text_starts_with(spec->warm_key, CORE_FILES_KEY),
        .warm_is_design = spec->warm_key && tg_text_starts_with(spec->warm_key, CORE_DESIGN_KEY),
        .checkpoints = spec->checkpoints,
        .held = spec->held,
    };
    if (spec->role_count > 0) {
        job->gang = tg_calloc(1, sizeof *job->gang + job->task_count);
        jobs->gang_count++;
    }
    TABLE_ADD(jobs->table, id, job);
    jobs->highest_id = TG_MAX(jobs->highest_id, job->id);
    return job;
}

void jobs_remove(struct jobs *jobs, struct job *job)
{
    struct progress *progress = job->progress;
    if (progress) {
        for (struct retry *retry = progress->retries; retry; retry = retry->hh.next)
            if (retry->phase == RETRY_BACKING_OFF)
                heap_remove(&jobs->backing_off, retry, by_due);
        TABLE_DESTROY(progress->retries, free);
        TG_ARRAY_FREE(&progress->waiting);
        TG_ARRAY_FREE(&progress->accused);
        TG_ARRAY_FREE(&progress->parents);
        TG_ARRAY_FREE(&progress->dependants);
        free(progress);
    }
    if (job->gang) {
        berths_fini(&job->gang->held);
        free(job->gang);
        jobs->gang_count--;
    }
    HASH_DEL(jobs->table, job);
    free(job);
}

struct progress *job_progress(struct job *job)
{
    if (!job->progress) {
        job->progress = TG_NEW(struct progress);
        job->progress->tasks[CORE_QUEUED] = job->task_count;
        ranges_add(&job->progress->waiting, (struct core_range){0, job->task_count});
    }
    return job->progress;
}

struct retry *job_find_retry(const struct job *job, uint64_t task)
{
    struct retry *retry = NULL;
    if (job->progress)
        TABLE_FIND(job->progress->retries, task, retry);
    return retry;
}

uint32_t job_tasks(const struct job *job, enum core_state state)
{
    if (job->progress)
        return job->progress->tasks[state];
    return state == CORE_QUEUED ? job->task_count : 0;
}

/* Two runs of a gang must not overlap, unless a node is lost. */
static bool gang_is_ready(const struct job *job)
{
    const struct retry *retry = job_find_retry(job, 0);
    return job_tasks(job, CORE_QUEUED) > 0 && !job_has_live_attempt(job) &&
           (!retry || retry->phase == RETRY_READY);
}

bool job_is_full(const struct job *job)
{
    return job->most_running && job->progress && job->progress->running >= job->most_running;
}

uint32_t job_ready_tasks(const struct job *job)
{
    if (job->parents_left || job->held || job_is_full(job))
        return 0;
    if (job->gang)
        return gang_is_ready(job);
    const struct progress *progress = job->progress;
    return progress ? progress->waiting.tasks + progress->ready_count : job->task_count;
}

enum core_state job_outcome(const struct job *job)
{
    if (job_tasks(job, CORE_QUEUED) || job_tasks(job, CORE_RUNNING))
        return CORE_QUEUED;
    if (job_tasks(job, CORE_FAILED))
        return CORE_FAILED;
    return job_tasks(job, CORE_CANCELLED) ? CORE_CANCELLED : CORE_DONE;
}

static void move_tasks(struct job *job, uint32_t count, enum core_state from, enum core_state to)
{
    assert(job->progress->tasks[from] >= count);
    job->progress->tasks[from] -= count;
    job->progress->tasks[to] += count;
}

static void make_ready(struct retry *retry)
{
    struct progress *progress = retry->job->progress;
    retry->phase = RETRY_READY;
    DL_APPEND(progress->ready, retry);
    progress->ready_count++;
}

double jobs_next_due(const struct jobs *jobs)
{
    const struct retry *retry = heap_first(&jobs->backing_off);
    return retry ? retry->state.not_before : INFINITY;
}

struct job *jobs_ripen(struct jobs *jobs, double now)
{
    struct retry *retry = heap_first(&jobs->backing_off);
    if (!retry || retry->state.not_before > now)
        return NULL;
    heap_remove(&jobs->backing_off, retry, by_due);
    make_ready(retry);
    return retry->job;
}

const struct retry *job_next_retry(const struct job *job)
{
    if (job->gang)
        return job_find_retry(job, 0);
    return job->progress && job->progress->waiting.tasks == 0 ? job->progress->ready : NULL;
}

struct core_range job_take_fresh(struct job *job, struct core_range range)
{
    struct core_range taken = ranges_take(&job_progress(job)->waiting, range);
    move_tasks(job, taken.count, CORE_QUEUED, CORE_RUNNING);
    return taken;
}

void job_take_retry(struct jobs *jobs, struct retry *retry)
{
    struct progress *progress = retry->job->progress;
    assert(retry->phase != RETRY_RUNNING);
    if (retry->phase == RETRY_READY) {
        DL_DELETE(progress->ready, retry);
        progress->ready_count--;
    } else {
        heap_remove(&jobs->backing_off, retry, by_due);
    }
    retry->phase = RETRY_RUNNING;
    move_tasks(retry->job, 1, CORE_QUEUED, CORE_RUNNING);
}

struct core_range job_take_next(struct jobs *jobs, struct job *job, uint32_t most)
{
    struct progress *progress = job_progress(job);
    if (progress->waiting.tasks)
        return job_take_fresh(job, (struct core_range){progress->waiting.items[0].first, most});
    struct retry *retry = progress->ready;
    job_take_retry(jobs, retry);
    return (struct core_range){retry->state.task, 1};
}

/* A task that has gone wrong runs alone, so only a range of one can have a retry. */
static struct retry *retry_of(const struct job *job, struct core_range tasks)
{
    return tasks.count == 1 ? job_find_retry(job, tasks.first) : NULL;
}

void job_put_back(struct job *job, struct core_range tasks)
{
    struct retry *retry = retry_of(job, tasks);
    if (retry)
        make_ready(retry);
    else
        ranges_add(&job->progress->waiting, tasks);
    move_tasks(job, tasks.count, CORE_RUNNING, CORE_QUEUED);
}

void job_back_off(struct jobs *jobs, struct job *job, const struct core_retry *state)
{
    struct retry *retry = job_find_retry(job, state->task);
    if (!retry) {
        retry = TG_NEW(struct retry);
        retry->task = state->task;
        retry->job = job;
        TABLE_ADD(job->progress->retries, task, retry);
    }
    retry->state = *state;
    retry->phase = RETRY_BACKING_OFF;
    heap_push(&jobs->backing_off, retry, by_due);
    move_tasks(job, 1, CORE_RUNNING, CORE_QUEUED);
}

void job_end_tasks(struct job *job, struct core_range tasks, enum core_state state,
                   const char *reason)
{
    struct progress *progress = job->progress;
    struct retry *retry = retry_of(job, tasks);
    if (retry) {
        assert(progress->retries);
        HASH_DEL(progress->retries, retry);
        free(retry);
    }
    if (job->gang)
        memset(job->gang->ends + tasks.first, (int)state, tasks.count);
    if (reason && progress->tasks[state] == 0)
        snprintf(progress->reasons[state], CORE_REASON_BYTES, "%s", reason);
    move_tasks(job, tasks.count, CORE_RUNNING, state);
}

void job_reopen_failed(struct job *job, struct core_range tasks)
{
    ranges_add(&job->progress->waiting, tasks);
    move_tasks(job, tasks.count, CORE_FAILED, CORE_QUEUED);
}
