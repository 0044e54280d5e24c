#include "sim/metrics.h"

#include <math.h>

#include "common/compare.h"

/* Shorter jobs count as this long, or a few of them would decide the mean slowdown. */
static const double slowdown_floor_s = 10;

struct period {
    double from;
    double to;
};

bool replay_booking_counts(const struct replay_booking *booking, bool of_devices)
{
    return (strcmp(booking->class->type, "cpu") != 0) == of_devices;
}

bool replay_used_devices(const struct replay_log *log)
{
    TG_FOREACH (booking, &log->bookings)
        if (replay_booking_counts(booking, true))
            return true;
    return false;
}

/* Interpolates between the two nearest values, and sorts them all on the way. */
static double quantile(double *values, size_t count, double share)
{
    qsort(values, count, sizeof *values, tg_compare_doubles);
    double rank = share * (double)(count - 1);
    double below = values[(size_t)rank];
    return below + (rank - floor(rank)) * (values[(size_t)ceil(rank)] - below);
}

/* Returns the period from the first arrival to the last, of the jobs that ran. */
static struct period measure_jobs(const struct replay *replay, const struct replay_log *log,
                                  struct replay_metrics *metrics)
{
    double *waits = tg_calloc(replay->job_count, sizeof *waits);
    struct period arrivals = {NAN, NAN};
    double last_end = NAN;
    double completion_s = 0;
    double slowdown = 0;
    for (size_t i = 0; i < replay->job_count; i++) {
        const struct replay_outcome *outcome = &log->outcomes.items[i];
        double submitted_at = replay->jobs[i].submitted_at;
        if (isnan(outcome->ended_at))
            continue;
        double took_s = outcome->ended_at - submitted_at;
        completion_s += took_s;
        slowdown += fmax(1, took_s / fmax(outcome->running_s, slowdown_floor_s));
        waits[metrics->jobs++] = outcome->started_at - submitted_at;
        arrivals = (struct period){fmin(arrivals.from, submitted_at), submitted_at};
        last_end = fmax(last_end, outcome->ended_at);
    }

    double jobs = metrics->jobs ? (double)metrics->jobs : NAN;
    metrics->dropped = replay->job_count - metrics->jobs;
    metrics->mean_completion_s = completion_s / jobs;
    metrics->mean_bounded_slowdown = slowdown / jobs;
    metrics->p99_wait_s = metrics->jobs ? quantile(waits, metrics->jobs, 0.99) : NAN;
    metrics->makespan_s = last_end - arrivals.from;
    metrics->jobs_per_hour = metrics->makespan_s > 0 ? jobs * 3600 / metrics->makespan_s : NAN;
    free(waits);
    return arrivals;
}

static void measure_nodes(const struct sim_cluster *cluster, const struct replay_log *log,
                          struct period period, struct replay_metrics *metrics)
{
    bool of_devices = replay_used_devices(log);
    double *busy_milli = tg_calloc(cluster->nodes.count, sizeof *busy_milli);
    TG_FOREACH (booking, &log->bookings) {
        double held_s = fmax(fmin(booking->ended_at, period.to) - booking->started_at, 0);
        if (replay_booking_counts(booking, of_devices))
            busy_milli[booking->node] += booking->milli * held_s / (period.to - period.from);
    }

    double all_milli = (double)sim_cluster_milli(cluster, of_devices);
    double mean = 0;
    double mean_square = 0;
    TG_FOREACH (node, &cluster->nodes) {
        double milli = (double)sim_node_milli(node, of_devices);
        mean += busy_milli[node->id];
        mean_square += milli > 0 ? busy_milli[node->id] * busy_milli[node->id] / milli : 0;
    }
    mean /= all_milli;
    mean_square /= all_milli;
    metrics->utilisation = mean;
    metrics->imbalance = sqrt(fmax(mean_square - mean * mean, 0));
    free(busy_milli);
}

static double energy_j(const struct replay_log *log)
{
    double joules = 0;
    TG_FOREACH (booking, &log->bookings) {
        double watts = booking->class->watts > 0 ? booking->class->watts : NAN;
        joules += watts * booking->milli / SHAPE_WHOLE * (booking->ended_at - booking->started_at);
    }
    return joules;
}

static double missed_deadlines(const struct replay *replay, const struct replay_log *log)
{
    double due = 0;
    double missed = 0;
    for (size_t i = 0; i < replay->job_count; i++) {
        double ended_at = log->outcomes.items[i].ended_at;
        if (replay->jobs[i].deadline_at > 0 && !isnan(ended_at)) {
            due++;
            missed += ended_at > replay->jobs[i].deadline_at;
        }
    }
    return due > 0 ? missed / due : NAN;
}

static double stranded(const struct sim_cluster *cluster, const struct replay_log *log)
{
    double booked_milli = 0;
    TG_FOREACH (booking, &log->bookings)
        booked_milli += replay_booking_counts(booking, true) ? booking->milli : 0;
    return 1 - booked_milli / (double)sim_cluster_milli(cluster, true);
}

struct replay_metrics replay_measure(const struct replay *replay, const struct replay_log *log)
{
    struct replay_metrics metrics = {.utilisation = NAN, .imbalance = NAN};
    struct period period = measure_jobs(replay, log, &metrics);
    if (period.to == period.from)
        period.to += metrics.makespan_s;
    if (period.to > period.from)
        measure_nodes(replay->cluster, log, period, &metrics);
    metrics.energy_j = energy_j(log);
    metrics.evictions_per_job =
        replay->checkpoints ? (double)log->evictions / (double)metrics.jobs : NAN;
    metrics.stranded = replay->turns_away ? stranded(replay->cluster, log) : NAN;
    metrics.missed_deadlines = missed_deadlines(replay, log);
    return metrics;
}
