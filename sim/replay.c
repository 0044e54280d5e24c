/* The event loop, and the clients who submit. */
#include "sim/replay.h"

#include <errno.h>
#include <math.h>

#include "common/text.h"
#include "daemon/core/inspect.h"
#include "sim/agents.h"
#include "sim/estimator.h"

struct engine {
    const struct replay *replay;
    struct replay_log *log;
    struct core *core;
    struct agents *agents;
    size_t arrived;
    double now;
};

struct replay replay_of_trace(const struct trace *trace, const struct sim_cluster *cluster)
{
    struct replay replay = {
        .jobs = trace->jobs.items,
        .job_count = trace->jobs.count,
        .cluster = cluster,
        .core = core_default_config(),
    };
    if (trace->is_own) {
        replay.core.placement = CORE_PLACE_PACKED;
    } else {
        /* Few traces have time limits, and without them a reservation would admit nothing. */
        replay.core.backfill_on_estimates = true;
        replay.core.wait_bound_s = trace->wait_bound_s;
    }
    return replay;
}

void replay_log_fini(struct replay_log *log)
{
    TG_ARRAY_FREE(&log->outcomes);
    TG_ARRAY_FREE(&log->bookings);
}

void replay_print_misfits(const struct replay_log *log, FILE *out)
{
    if (log->misfits == 0)
        return;
    char *why = tg_text_printable(log->first_misfit.message);
    if (log->misfits == 1)
        fprintf(out, "Dropped 1 job: " REPLAY_MISFIT " (%s)\n", why);
    else
        fprintf(out, "Dropped %zu jobs: " REPLAY_MISFIT " (the first: %s)\n", log->misfits, why);
    free(why);
}

static bool fits_where_it_can_run(struct engine *engine, const struct trace_job *job,
                                  const struct shape *option, struct tg_error *why_not)
{
    const struct sim_cluster *cluster = engine->replay->cluster;
    TG_FOREACH (class, &cluster->classes) {
        if (!sim_class_suits(class, option) ||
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

static double next_arrival(const struct engine *engine)
{
    const struct replay *replay = engine->replay;
    return engine->arrived < replay->job_count ? replay->jobs[engine->arrived].submitted_at
                                               : INFINITY;
}

static void step(struct engine *engine)
{
    agents_report(engine->agents, engine->now);
    while (next_arrival(engine) <= engine->now)
        submit(engine, engine->arrived++);

    core_schedule(engine->core, engine->now);
    struct core_decision decision;
    while (core_next_decision(engine->core, &decision)) {
        if (decision.kind == CORE_START_ATTEMPT)
            agents_start(engine->agents, engine->now, decision.attempt);
        else if (decision.kind == CORE_EVICT_ATTEMPT)
            agents_evict(engine->agents, engine->now, decision.attempt);
    }

    size_t last = engine->arrived - 1;
    if (engine->replay->turns_away && isnan(engine->log->outcomes.items[last].started_at))
        core_cancel_job(engine->core, engine->now, last);

    double next_event = fmin(agents_next_end(engine->agents), next_arrival(engine));
    engine->now = fmax(engine->now, fmin(next_event, core_next_wake(engine->core)));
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

    struct engine engine = {.replay = replay, .log = log, .core = core_create(&config)};
    engine.now = next_arrival(&engine);
    engine.agents = agents_create(replay, engine.core, engine.now, log);
    reset_log(log, replay->job_count);
    while (isfinite(engine.now))
        step(&engine);

    agents_destroy(engine.agents);
    core_destroy(engine.core);
}
