/* trees.h - the fitted part of the boosted cost model: three forests, and their file.
 *
 * The first gives the time to order by, and the second how far off that tends to be. Run times
 * cluster, and their mean often lies between the clusters; so the third picks the likely time from
 * among those of recent runs. */
#pragma once

#include "common/buffer.h"
#include "policies/cost/features.h"
#include "policies/cost/forest.h"

#define TREES_FILE_NAME "cost-model"

enum {
    TREES_VERSION = 1
};

/* Plain data, without padding. Release it with free(). */
struct trees {
    double learned_until; /* the end of the last run that they were fitted on */
    double fitted_at;     /* the end of the last run that they were judged on */
    uint32_t examples;
    float p90_spreads;           /* how far above the time to order by the 90th percentile lies */
    float shares[FEATURE_COUNT]; /* of the first forest's gain */
    struct forest order;
    struct forest spread;
    struct forest choice;
};

/* In logarithms, relative to the anchor. */
struct trees_answer {
    float likely;
    float order;
    float spread;
    float p90;
};

/* Without candidates, the likely time is the time to order by. NULL gives history's answer. */
struct trees_answer trees_answer(const struct trees *trees, const struct features *features);

/* The answer of the first two forests alone. */
struct trees_answer trees_regress(const struct trees *trees, const struct features *features);

/* The third forest's input for a candidate. One past the last is the time to order by. */
void trees_candidate_row(float *row, const struct features *features, size_t candidate,
                         const struct trees_answer *answer);

/* trees_file.c */

void trees_encode(const struct trees *trees, struct tg_buffer *out);

/* The error's code is ENOENT if there is no file, and EINVAL if it is damaged or of another
 * version. */
struct trees *trees_read(const char *path, struct tg_error *err);
