/* average.h - moving averages of runs, in logarithms of the time per unit of work.
 * A zeroed average has no runs. */
#pragma once

#include <stdint.h>

#include "policies/cost/scaling.h"

struct average {
    struct scaling_place place;
    uint32_t runs;
    float last[3]; /* the latest first */
    float setup_s;

    /* These follow the runs slowly. The line through the two means has the slope `tilt`. */
    float mean;
    float mean_log_size;
    float variance;
    float size_variance;
    float covariance;
    float tilt;

    float quick_mean; /* like `mean`, but most of it is the last three runs */
};

struct average_run {
    double log_s;
    double log_size; /* 0 if there is none */
    double setup_s;
};

/* `inertia` is how firmly time is held to be in proportion to size; it may be INFINITY. */
void average_add(struct average *average, const struct average_run *run, double inertia);

/* Of the last three runs: one that was disturbed does not show, and a change shows after two. */
double average_median(const struct average *average);

/* The best guess at the next run, and the variance of the runs around it. */
double average_at(const struct average *average, double log_size);
double average_variance(const struct average *average);
