#include "policies/cost/average.h"

#include <math.h>

#include "common/macros.h"

/* The weights of a new run. */
static const double slow_weight = 0.06;
static const double quick_weight = 0.35;

void average_add(struct average *average, const struct average_run *run, double inertia)
{
    average->runs++;
    average->last[2] = average->last[1];
    average->last[1] = average->last[0];
    average->last[0] = (float)run->log_s;

    double weight = TG_MAX(1.0 / average->runs, slow_weight);
    double error = run->log_s - average->mean;
    double size_error = run->log_size - average->mean_log_size;
    double keep = 1 - weight;
    average->mean += (float)(weight * error);
    average->mean_log_size += (float)(weight * size_error);
    average->variance = (float)(keep * (average->variance + weight * error * error));
    average->size_variance =
        (float)(keep * (average->size_variance + weight * size_error * size_error));
    average->covariance = (float)(keep * (average->covariance + weight * error * size_error));

    /* Between no effect of the size, and proportion. */
    double tilt = average->covariance / (average->size_variance + inertia * weight);
    average->tilt = (float)TG_CLAMP(tilt, -1, 0);

    weight = TG_MAX(weight, quick_weight);
    double at_mean_size = run->log_s - average->tilt * (run->log_size - average->mean_log_size);
    average->quick_mean += (float)(weight * (at_mean_size - average->quick_mean));
    average->setup_s += (float)(weight * (run->setup_s - average->setup_s));
}

double average_median(const struct average *average)
{
    const float *last = average->last;
    if (average->runs < 3)
        return average->mean;
    return TG_CLAMP(last[2], TG_MIN(last[0], last[1]), TG_MAX(last[0], last[1]));
}

double average_at(const struct average *average, double log_size)
{
    /* Runs of mixed sizes are of mixed kinds, and the last few say little about the next. */
    double mean =
        average->tilt < 0 ? average->mean : 0.4 * average->mean + 0.6 * average->quick_mean;
    return mean + average->tilt * (log_size - average->mean_log_size);
}

double average_variance(const struct average *average)
{
    double tilt = average->tilt;
    double variance =
        average->variance - 2 * tilt * average->covariance + tilt * tilt * average->size_variance;
    return TG_MAX(variance, 0);
}
