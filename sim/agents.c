#include "sim/agents.h"

#include <assert.h>
#include <math.h>

#include "common/macros.h"
#include "daemon/core/heap.h"
#include "policies/cost/table.h"

/* An attempt, as its agent will report it. */
struct running {
    uint64_t attempt;
    size_t job;
    struct core_range tasks; /* those that it gets round to */
    struct trace_run run;
    double works_from; /* once it has set up */
    double ends_at;
    double evicted_at; /* INFINITY unless it has been */
    double share_left; /* of its task, when it started */
    size_t first_booking;
    uint32_t slot;
};

/* What is left of a task that has been evicted. */
struct remnant {
    uint64_t key;
    double share;
    UT_hash_handle hh;
};

/* How long a job has had attempts open. */
struct activity {
    uint32_t attempts;
    double since;
};

struct agents {
    const struct replay *replay;
    struct replay_log *log;
    struct core *core;
    struct heap running;
    TG_ARRAY(struct running *) spares; /* those that have ended, to be used again */
    struct activity *activities;       /* one for each job */
    struct remnant *remnants;
};

static bool ends_before(const void *a, const void *b)
{
    const struct running *first = a;
    const struct running *second = b;
    return first->ends_at != second->ends_at ? first->ends_at < second->ends_at
                                             : first->attempt < second->attempt;
}

static const struct heap_order by_end = {ends_before, offsetof(struct running, slot)};

struct agents *agents_create(const struct replay *replay, struct core *core, double now,
                             struct replay_log *log)
{
    TG_FOREACH (node, &replay->cluster->nodes) {
        struct tg_error err;
        TG_UNUSED int status = core_put_node(core, now, node, &err);
        assert(status == 0);
        core_node_link(core, now, node->id, true);
    }
    struct agents *agents = TG_NEW(struct agents);
    *agents = (struct agents){
        .replay = replay,
        .log = log,
        .core = core,
        .activities = tg_calloc(replay->job_count, sizeof *agents->activities),
    };
    return agents;
}

void agents_destroy(struct agents *agents)
{
    TG_FOREACH (spare, &agents->spares)
        free(*spare);
    TG_ARRAY_FREE(&agents->spares);
    TG_ARRAY_FREE(&agents->running);
    TABLE_DESTROY(agents->remnants, free);
    free(agents->activities);
    free(agents);
}

static double task_s(const struct trace_job *job, const struct running *running, uint32_t task)
{
    return running->run.run_s * running->share_left *
           (job->truth.tasks ? job->truth.tasks[task].scale : 1);
}

static struct remnant *remnant_of(struct agents *agents, size_t job, uint32_t task)
{
    uint64_t key = (uint64_t)job * CORE_MAX_TASKS + task;
    struct remnant *remnant;
    TABLE_FIND(agents->remnants, key, remnant);
    if (!remnant) {
        remnant = TG_NEW(struct remnant);
        *remnant = (struct remnant){.key = key, .share = 1};
        TABLE_ADD(agents->remnants, key, remnant);
    }
    return remnant;
}

/* As an agent does, it hands back the rest of a range that overruns. */
static void plan_tasks(struct running *running, const struct trace_job *job,
                       const struct core_attempt *attempt)
{
    double elapsed_s = running->run.setup_s;
    running->tasks.first = attempt->range.first;
    do {
        elapsed_s += task_s(job, running, running->tasks.first + running->tasks.count);
        running->tasks.count++;
    } while (running->tasks.count < attempt->range.count &&
             elapsed_s - running->run.setup_s < attempt->hand_back_s);
    running->works_from = attempt->started_at + running->run.setup_s;
    running->ends_at = attempt->started_at + elapsed_s;
}

static void log_bookings(struct replay_log *log, const struct core_attempt *attempt,
                         const struct sim_class *class, double ends_at)
{
    for (size_t i = 0; i < attempt->share_count; i++) {
        const struct core_share *share = &attempt->shares[i];
        uint32_t milli =
            share->device_count ? share->device_count * share->device_milli : share->cpu_milli;
        TG_PUSH(&log->bookings,
                (struct replay_booking){class, share->node, milli, attempt->started_at, ends_at});
    }
}

void agents_start(struct agents *agents, double now, const struct core_attempt *attempt)
{
    const struct sim_cluster *cluster = agents->replay->cluster;
    const struct sim_class *class = sim_cluster_class(cluster, attempt->type, attempt->model);
    const struct trace_job *job = &agents->replay->jobs[attempt->job];
    struct running *running = agents->spares.count ? agents->spares.items[--agents->spares.count]
                                                   : TG_NEW(struct running);
    *running = (struct running){
        .attempt = attempt->id,
        .job = attempt->job,
        .run = sim_cluster_run(cluster, class, &job->truth),
        .evicted_at = INFINITY,
        .share_left = 1,
        .first_booking = agents->log->bookings.count,
    };
    if (attempt->resumes_after_s > 0) {
        running->share_left = remnant_of(agents, attempt->job, attempt->range.first)->share;
        running->run.setup_s += agents->replay->move_s / 2;
    }
    plan_tasks(running, job, attempt);
    heap_push(&agents->running, running, by_end);
    log_bookings(agents->log, attempt, class, running->ends_at);

    struct replay_outcome *outcome = &agents->log->outcomes.items[attempt->job];
    struct activity *activity = &agents->activities[attempt->job];
    outcome->started_at = fmin(outcome->started_at, now);
    if (activity->attempts++ == 0)
        activity->since = now;
}

void agents_evict(struct agents *agents, double now, const struct core_attempt *attempt)
{
    struct running *running = NULL;
    TG_FOREACH (each, &agents->running)
        if (((struct running *)*each)->attempt == attempt->id)
            running = *each;
    assert(running);
    running->evicted_at = now;
    running->ends_at = now + agents->replay->move_s / 2;
    heap_update(&agents->running, running, by_end);
    for (size_t i = 0; i < attempt->share_count; i++)
        agents->log->bookings.items[running->first_booking + i].ended_at = running->ends_at;
    agents->log->evictions++;
}

/* It did no work after it was told to give way. */
static void report_eviction(struct agents *agents, double now, const struct running *running)
{
    uint32_t task = running->tasks.first;
    double whole_s = task_s(&agents->replay->jobs[running->job], running, task);
    double run_s = fmax(running->evicted_at - running->works_from, 0);
    if (run_s > 0)
        remnant_of(agents, running->job, task)->share *= 1 - run_s / whole_s;
    core_task_saved(agents->core, running->attempt, task, run_s);
    struct core_result result = {
        .attempt = running->attempt, .task = task, .outcome = CORE_TASK_EVICTED, .run_s = run_s};
    core_task_ended(agents->core, now, &result);
}

static enum core_outcome outcome_of(const struct trace_job *job, uint32_t task)
{
    switch (job->truth.tasks ? job->truth.tasks[task].end : job->truth.end) {
    case COST_END_DONE:
        return CORE_TASK_SUCCEEDED;
    case COST_END_CUT:
        return CORE_TASK_TIMED_OUT;
    default:
        /* A loss would be run again, but the trace has its own row for any rerun. */
        return CORE_TASK_FAILED;
    }
}

static void report_tasks(struct agents *agents, double now, const struct running *running)
{
    const struct trace_job *job = &agents->replay->jobs[running->job];
    for (uint32_t i = 0; i < running->tasks.count; i++) {
        uint32_t task = running->tasks.first + i;
        struct core_result result = {
            .attempt = running->attempt,
            .task = task,
            .outcome = outcome_of(job, task),
            .run_s = task_s(job, running, task),
        };
        core_task_ended(agents->core, now, &result);
    }
}

static void finish(struct agents *agents, double now, struct running *running)
{
    if (isfinite(running->evicted_at))
        report_eviction(agents, now, running);
    else
        report_tasks(agents, now, running);
    struct core_attempt_end end = {.attempt = running->attempt, .load_s = running->run.setup_s};
    core_attempt_ended(agents->core, now, &end);

    struct replay_outcome *outcome = &agents->log->outcomes.items[running->job];
    struct activity *activity = &agents->activities[running->job];
    outcome->ended_at = now;
    if (--activity->attempts == 0)
        outcome->running_s += now - activity->since;
    heap_remove(&agents->running, running, by_end);
    TG_PUSH(&agents->spares, running);
}

double agents_next_end(const struct agents *agents)
{
    const struct running *first = heap_first(&agents->running);
    return first ? first->ends_at : INFINITY;
}

void agents_report(struct agents *agents, double now)
{
    while (agents_next_end(agents) <= now)
        finish(agents, now, heap_first(&agents->running));
}
