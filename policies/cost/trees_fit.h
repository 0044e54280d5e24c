/* trees_fit.h - fitting and judging trees. Fitting needs XGBoost. */
#pragma once

#include "policies/cost/trees.h"

struct example {
    struct features features;
    float time; /* its logarithm, relative to the anchor */
    double ended_at;
};

/* In the order of their ends. At least one. */
struct examples {
    const struct example *items;
    size_t count;
};

struct trees *trees_fit(const struct examples *examples, struct tg_error *err);

/* The mean error of the time to order by and of the likely time. NULL stands for history. */
double trees_loss(const struct trees *trees, const struct examples *examples);
