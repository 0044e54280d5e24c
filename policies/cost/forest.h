/* forest.h - a sum of regression trees, as plain data that is quick to evaluate.
 *
 * Every tree is complete, and stored like a heap, so that evaluating it takes no branch. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

enum {
    FOREST_TREES = 64,
    FOREST_DEPTH = 5,
    FOREST_LEAVES = 1 << FOREST_DEPTH,
};

/* Node 1 is the root. Node n sends a value below its threshold to 2n, and any other to 2n + 1. */
struct forest_tree {
    float thresholds[FOREST_LEAVES];
    float leaves[FOREST_LEAVES];
    uint8_t features[FOREST_LEAVES];
};

struct forest {
    float base;
    uint32_t tree_count;
    struct forest_tree trees[FOREST_TREES];
};

float forest_evaluate(const struct forest *forest, const float *features);

/* True if evaluating it on so many features is safe, and gives a finite number. */
bool forest_is_sound(const struct forest *forest, size_t feature_count);

/* forest_fit.c. Only programs that call this need XGBoost. */

struct forest_data {
    const float *rows;
    const float *labels;
    size_t row_count;
    size_t feature_count;
};

struct forest_recipe {
    uint32_t trees;
    double rate;
    uint32_t least_rows; /* in a leaf */
};

/* What XGBoost says beside the trees. Either may be NULL. */
struct forest_report {
    float *gains;  /* for each feature; added to */
    float *fitted; /* for each row, by XGBoost's own evaluation */
};

/* Least squares, on one thread. The same data gives the same forest. */
int forest_fit(struct forest *forest, const struct forest_data *data,
               const struct forest_recipe *recipe, const struct forest_report *report,
               struct tg_error *err);
