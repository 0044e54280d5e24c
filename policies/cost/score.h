/* score.h - how good a set of predictions was. */
#pragma once

#include "common/array.h"

/* All four are positive. */
struct cost_outcome {
    double true_s;
    double likely_s;
    double order_s;
    double p90_s;
};

struct cost_outcomes {
    struct cost_outcome *items;
    size_t count;
    size_t capacity;
};

/* NAN where there are too few outcomes to say. */
struct cost_score {
    double median_abs_log2_error; /* of likely_s */
    double within_2x;             /* the share for which likely_s is */
    double spearman;              /* of order_s; ties share their rank */
    double p90_coverage;
};

struct cost_score cost_score(const struct cost_outcomes *outcomes);

/* Sorts the values, and returns the one that is `share` of the way along; NAN if there are none. */
double cost_quantile(double *values, size_t count, double share);
