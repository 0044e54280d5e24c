/* The event loop. It plays the clients, who submit, and the agents, who run what they are given. */
#include "sim/replay.h"

#include <assert.h>
#include <errno.h>
#include <math.h>

#include "common/macros.h"
#include "daemon/core/heap.h"
#include "daemon/core/inspect.h"
#include "policies/cost/table.h"
#include "sim/estimator.h"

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

struct engine {
    const struct replay *replay;
    struct replay_log *log;
    struct core *core;
    struct heap running;
    TG_ARRAY(struct running *) spares; /* those that have ended, to be used again */
    struct activity *activities;
    struct remnant *remnants;
    size_t arrived;
    double now;
};

static bool ends_before(const void *a, const void *b)
{
    const struct running *first = a;
    const struct running *second = b;
    return first->ends_at != second->ends_at ? first->ends_at < second->ends_at
                                             : first->attempt < second->attempt;
}

static const struct heap_order by_end = {ends_before, offsetof(struct running, slot)};

struct replay replay_of_trace(const struct trace *trace, const struct sim_cluster *cluster)
{
    struct replay replay = {
        .jobs = trace->jobs.items,
        .job_count = trace->jobs.count,
        .cluster = cluster,
        .core = core_default_config(),
    };
    if (!trace->is_own) {
        /* Few traces have time limits, and without them a reservation would admit nothing. */
        replay.core.backfill_on_estimates = true;
        replay.core.wait_bound_s = trace->wait_bound_s;
    } else {
        replay.core.placement = CORE_PLACE_PACKED;
    }
    return replay;
}

void replay_log_fini(struct replay_log *log)
{
    TG_ARRAY_FREE(&log->outcomes);
    TG_ARRAY_FREE(&log->bookings);
}

/* Arrivals */

static bool fits_where_it_can_run(struct engine *engine, const struct trace_job *job,
                                  const struct shape *option, struct tg_error *why_not)
{
    const struct sim_cluster *cluster = engine->replay->cluster;
    TG_FOREACH (class, &cluster->classes) {
        if (!shape_model_matches(option->model, class->model) ||
            strcmp(class->type, *option->device_type ? option->device_type : "cpu") != 0 ||
            isinf(sim_cluster_run(cluster, class, &job->truth).run_s))
            continue;
        struct shape narrowed = *option;
        snprintf(narrowed.model, sizeof narrowed.model, "%s", class->model);
        if (core_could_fit(engine->core, job->user, &narrowed, why_not))
            return true;
    }
    tg_error_set(why_not, ENODEV, "it cannot run on the models that have room for it");
    return false;
}

static bool could_fit(struct engine *engine, const struct trace_job *job, struct tg_error *why_not)
{
    bool is_choosy = sim_cluster_may_rule_out(engine->replay->cluster, job);
    for (size_t i = 0; i < job->option_count; i++)
        if (core_could_fit(engine->core, job->user, &job->options[i], why_not) &&
            (!is_choosy || fits_where_it_can_run(engine, job, &job->options[i], why_not)))
            return true;
    return false;
}

static int compare_id(const void *id, const void *job)
{
    uint64_t wanted = *(const uint64_t *)id;
    uint64_t found = ((const struct trace_job *)job)->id;
    return (wanted > found) - (wanted < found);
}

/* The indices of the parents that this replay has, for the caller to free. */
static uint64_t *find_parents(const struct replay *replay, size_t index, size_t *count)
{
    const struct trace_job *job = &replay->jobs[index];
    uint64_t *parents = job->after_count ? tg_calloc(job->after_count, sizeof *parents) : NULL;
    for (size_t i = 0; i < job->after_count; i++) {
        const struct trace_job *parent =
            bsearch(&job->after[i], replay->jobs, index, sizeof *job, compare_id);
        if (parent)
            parents[(*count)++] = (uint64_t)(parent - replay->jobs);
    }
    return parents;
}

static void submit(struct engine *engine, size_t index)
{
    const struct trace_job *job = &engine->replay->jobs[index];
    struct core_job spec = {
        .id = index,
        .user = job->user,
        .priority = job->priority,
        .priority_is_global = job->priority_is_global,
        .options = job->options,
        .option_count = job->option_count,
        .task_count = job->task_count,
        .retries = job->retries,
        .checkpoints = engine->replay->checkpoints,
        .time_limit_s = job->time_limit_s,
        .deadline_at = engine->replay->hides_deadlines ? 0 : job->deadline_at,
        .signature = job->signature,
        .size = job->size,
        .warm_key = job->warm_key,
        .range_s = job->range_s,
        .submitted_at = job->submitted_at,
    };
    uint64_t *parents = find_parents(engine->replay, index, &spec.after_count);
    spec.after = parents;

    struct tg_error why_not;
    if (!could_fit(engine, job, &why_not) ||
        core_submit(engine->core, engine->now, &spec, &why_not) < 0) {
        if (engine->log->misfits++ == 0)
            engine->log->first_misfit = why_not;
    }
    free(parents);
}

/* Attempts */

static double task_s(const struct trace_job *job, const struct running *running, uint32_t task)
{
    return running->run.run_s * running->share_left *
           (job->truth.tasks ? job->truth.tasks[task].scale : 1);
}

static struct remnant *remnant_of(struct engine *engine, size_t job, uint32_t task)
{
    uint64_t key = (uint64_t)job * CORE_MAX_TASKS + task;
    struct remnant *remnant;
    TABLE_FIND(engine->remnants, key, remnant);
    if (!remnant) {
        remnant = TG_NEW(struct remnant);
        *remnant = (struct remnant){.key = key, .share = 1};
        TABLE_ADD(engine->remnants, key, remnant);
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

static void start(struct engine *engine, const struct core_attempt *attempt)
{
    const struct sim_cluster *cluster = engine->replay->cluster;
    const struct sim_class *class = sim_cluster_class(cluster, attempt->type, attempt->model);
    const struct trace_job *job = &engine->replay->jobs[attempt->job];
    struct running *running = engine->spares.count ? engine->spares.items[--engine->spares.count]
                                                   : TG_NEW(struct running);
    *running = (struct running){
        .attempt = attempt->id,
        .job = attempt->job,
        .run = sim_cluster_run(cluster, class, &job->truth),
        .evicted_at = INFINITY,
        .share_left = 1,
        .first_booking = engine->log->bookings.count,
    };
    if (attempt->resumes_after_s > 0) {
        running->share_left = remnant_of(engine, attempt->job, attempt->range.first)->share;
        running->run.setup_s += engine->replay->move_s / 2;
    }
    plan_tasks(running, job, attempt);
    heap_push(&engine->running, running, by_end);
    log_bookings(engine->log, attempt, class, running->ends_at);

    struct replay_outcome *outcome = &engine->log->outcomes.items[attempt->job];
    struct activity *activity = &engine->activities[attempt->job];
    outcome->started_at = fmin(outcome->started_at, engine->now);
    if (activity->attempts++ == 0)
        activity->since = engine->now;
}

static void evict(struct engine *engine, const struct core_attempt *attempt)
{
    struct running *running = NULL;
    TG_FOREACH (each, &engine->running)
        if (((struct running *)*each)->attempt == attempt->id)
            running = *each;
    assert(running);
    running->evicted_at = engine->now;
    running->ends_at = engine->now + engine->replay->move_s / 2;
    heap_update(&engine->running, running, by_end);
    for (size_t i = 0; i < attempt->share_count; i++)
        engine->log->bookings.items[running->first_booking + i].ended_at = running->ends_at;
    engine->log->evictions++;
}

/* It did no work after it was told to give way. */
static void report_eviction(struct engine *engine, const struct running *running)
{
    uint32_t task = running->tasks.first;
    double whole_s = task_s(&engine->replay->jobs[running->job], running, task);
    double run_s = fmax(running->evicted_at - running->works_from, 0);
    if (run_s > 0)
        remnant_of(engine, running->job, task)->share *= 1 - run_s / whole_s;
    core_task_saved(engine->core, running->attempt, task, run_s);
    struct core_result result = {
        .attempt = running->attempt, .task = task, .outcome = CORE_TASK_EVICTED, .run_s = run_s};
    core_task_ended(engine->core, engine->now, &result);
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

static void report_tasks(struct engine *engine, const struct running *running)
{
    const struct trace_job *job = &engine->replay->jobs[running->job];
    for (uint32_t i = 0; i < running->tasks.count; i++) {
        uint32_t task = running->tasks.first + i;
        struct core_result result = {
            .attempt = running->attempt,
            .task = task,
            .outcome = outcome_of(job, task),
            .run_s = task_s(job, running, task),
        };
        core_task_ended(engine->core, engine->now, &result);
    }
}

static void finish(struct engine *engine, struct running *running)
{
    if (isfinite(running->evicted_at))
        report_eviction(engine, running);
    else
        report_tasks(engine, running);
    struct core_attempt_end end = {.attempt = running->attempt, .load_s = running->run.setup_s};
    core_attempt_ended(engine->core, engine->now, &end);

    struct replay_outcome *outcome = &engine->log->outcomes.items[running->job];
    struct activity *activity = &engine->activities[running->job];
    outcome->ended_at = engine->now;
    if (--activity->attempts == 0)
        outcome->running_s += engine->now - activity->since;
    heap_remove(&engine->running, running, by_end);
    TG_PUSH(&engine->spares, running);
}

/* The loop */

static double next_end(const struct engine *engine)
{
    const struct running *first = heap_first(&engine->running);
    return first ? first->ends_at : INFINITY;
}

static double next_arrival(const struct engine *engine)
{
    const struct replay *replay = engine->replay;
    return engine->arrived < replay->job_count ? replay->jobs[engine->arrived].submitted_at
                                               : INFINITY;
}

static void step(struct engine *engine)
{
    while (next_end(engine) <= engine->now)
        finish(engine, heap_first(&engine->running));
    while (next_arrival(engine) <= engine->now)
        submit(engine, engine->arrived++);

    core_schedule(engine->core, engine->now);
    struct core_decision decision;
    while (core_next_decision(engine->core, &decision)) {
        if (decision.kind == CORE_START_ATTEMPT)
            start(engine, decision.attempt);
        else if (decision.kind == CORE_EVICT_ATTEMPT)
            evict(engine, decision.attempt);
    }

    size_t last = engine->arrived - 1;
    if (engine->replay->turns_away && isnan(engine->log->outcomes.items[last].started_at))
        core_cancel_job(engine->core, engine->now, last);

    double next = fmin(fmin(next_end(engine), next_arrival(engine)), core_next_wake(engine->core));
    engine->now = fmax(engine->now, next);
}

static void join_nodes(struct engine *engine)
{
    TG_FOREACH (node, &engine->replay->cluster->nodes) {
        struct tg_error err;
        TG_UNUSED int status = core_put_node(engine->core, engine->now, node, &err);
        assert(status == 0);
        core_node_link(engine->core, engine->now, node->id, true);
    }
}

static void reset_log(struct replay_log *log, size_t job_count)
{
    log->outcomes.count = 0;
    log->bookings.count = 0;
    log->misfits = 0;
    log->evictions = 0;
    for (size_t i = 0; i < job_count; i++)
        TG_PUSH(&log->outcomes, (struct replay_outcome){NAN, NAN, 0});
}

void replay_run(const struct replay *replay, struct replay_log *log)
{
    struct estimator estimator;
    estimator_init(&estimator, replay);
    struct core_config config = replay->core;
    config.cost = &estimator.model;
    config.node_timeout_s = INFINITY;

    struct engine engine = {
        .replay = replay,
        .log = log,
        .core = core_create(&config),
        .activities = tg_calloc(replay->job_count, sizeof *engine.activities),
    };
    engine.now = next_arrival(&engine);
    reset_log(log, replay->job_count);
    join_nodes(&engine);
    while (isfinite(engine.now))
        step(&engine);

    core_destroy(engine.core);
    TG_ARRAY_FREE(&engine.running);
    TG_FOREACH (spare, &engine.spares)
        free(*spare);
    TG_ARRAY_FREE(&engine.spares);
    free(engine.activities);
    TABLE_DESTROY(engine.remnants, free);
}
