#include "sim/estimator.h"

#include <math.h>

#include "common/macros.h"

/* Estimates must be positive, and traces have jobs that took no time. */
static const double shortest_s = 1e-3;

/* What a job without a limit is assumed to have asked for. */
static const double default_limit_s = 24 * 3600;

static const struct replay *replay_of(struct cost_model *model)
{
    return TG_CONTAINER(model, struct estimator, model)->replay;
}

static struct trace_run true_run(const struct replay *replay, const struct trace_job *job,
                                 const struct cost_target *target)
{
    const struct sim_class *class = sim_cluster_class(replay->cluster, target->type, target->model);
    return sim_cluster_run(replay->cluster, class, &job->truth);
}

static struct cost_estimate certain(double run_s, double setup_s, const struct cost_target *target)
{
    run_s = fmax(run_s, shortest_s);
    return (struct cost_estimate){
        .likely_s = run_s,
        .order_s = run_s,
        .p90_s = run_s,
        .setup_s = setup_s,
        .energy_j = cost_target_watts(target) * run_s,
        .basis = COST_BASIS_EXACT,
        .runs = 1,
        .device_runs = 1,
    };
}

static void predict_true(const struct replay *replay, const struct trace_job *job,
                         const struct cost_target *targets, size_t count,
                         struct cost_estimate *estimates)
{
    for (size_t i = 0; i < count; i++) {
        struct trace_run run = true_run(replay, job, &targets[i]);
        estimates[i] = certain(run.run_s, run.setup_s, &targets[i]);
    }
}

/* A user's limit is for the fastest device; a slower one is known to be slower. */
static void predict_limit(const struct trace_job *job, const struct cost_target *targets,
                          size_t count, struct cost_estimate *estimates)
{
    double limit_s = job->time_limit_s > 0 ? job->time_limit_s : default_limit_s;
    double fastest = 0;
    for (size_t i = 0; i < count; i++)
        fastest = fmax(fastest, targets[i].speed);
    for (size_t i = 0; i < count; i++)
        estimates[i] = certain(limit_s * fastest / targets[i].speed, 0, &targets[i]);
}

static void predict(struct cost_model *model, const struct cost_query *query,
                    const struct cost_target *targets, size_t count,
                    struct cost_estimate *estimates)
{
    const struct replay *replay = replay_of(model);
    const struct trace_job *job = &replay->jobs[query->job];
    struct cost_model *learner = replay->core.cost;
    if (replay->estimates == REPLAY_TRUE)
        predict_true(replay, job, targets, count, estimates);
    else if (replay->estimates == REPLAY_LIMIT)
        predict_limit(job, targets, count, estimates);
    else
        learner->predict(learner, query, targets, count, estimates);

    if (!sim_cluster_may_rule_out(replay->cluster, job))
        return;
    for (size_t i = 0; i < count; i++)
        if (isinf(true_run(replay, job, &targets[i]).run_s))
            estimates[i] = certain(INFINITY, 0, &targets[i]);
}

static double revise(struct cost_model *model, const struct cost_query *query,
                     const struct cost_target *target, double elapsed_s)
{
    struct cost_model *learner = replay_of(model)->core.cost;
    return learner->revise(learner, query, target, elapsed_s);
}

static void started(struct cost_model *model, const struct cost_query *query,
                    const struct cost_target *target)
{
    struct cost_model *learner = replay_of(model)->core.cost;
    learner->started(learner, query, target);
    model->generation = learner->generation;
}

static void observe(struct cost_model *model, const struct cost_record *record)
{
    const struct replay *replay = replay_of(model);
    if (replay->estimates != REPLAY_LEARNED)
        return;
    replay->core.cost->observe(replay->core.cost, record);
    model->generation = replay->core.cost->generation;
}

void estimator_init(struct estimator *estimator, const struct replay *replay)
{
    *estimator = (struct estimator){{.predict = predict, .observe = observe}, replay};
    if (replay->estimates != REPLAY_LEARNED)
        return;
    estimator->model.generation = replay->core.cost->generation;
    if (replay->core.cost->revise)
        estimator->model.revise = revise;
    if (replay->core.cost->started)
        estimator->model.started = started;
}
