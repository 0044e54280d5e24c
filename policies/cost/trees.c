#include "policies/cost/trees.h"

#include <math.h>

enum {
    FEW_RUNS = 8
};

/* Of regular work whose numbers lie far from any that have run. */
static const float extrapolated_spread = 0.8F;

static const float least_spread = 0.05F;
static const float normal_p90_spreads = 1.2816F;

void trees_candidate_row(float *row, const struct features *features, size_t candidate,
                         const struct trees_answer *answer)
{
    if (candidate < features->candidate_count)
        memcpy(row, features->candidates[candidate], sizeof features->candidates[candidate]);
    else
        features_plain_candidate(row, features, answer->order);
    row[CANDIDATE_FROM_ORDER] = row[CANDIDATE_TIME] - answer->order;
    row[CANDIDATE_DISTANCE] = row[CANDIDATE_FROM_ORDER] / answer->spread;
    row[CANDIDATE_SPREAD] = answer->spread;
}

static float choose_likely(const struct trees *trees, const struct features *features,
                           const struct trees_answer *answer)
{
    float likely = answer->order;
    float best = -INFINITY;
    for (size_t i = 0; i <= features->candidate_count; i++) {
        float row[CANDIDATE_FEATURES];
        trees_candidate_row(row, features, i, answer);
        float chance = forest_evaluate(&trees->choice, row);
        if (chance > best) {
            best = chance;
            likely = row[CANDIDATE_TIME];
        }
    }
    return likely;
}

struct trees_answer trees_regress(const struct trees *trees, const struct features *features)
{
    float order = forest_evaluate(&trees->order, features->values);
    float spread = fmaxf(forest_evaluate(&trees->spread, features->values), least_spread);
    return (struct trees_answer){order, order, spread, order + trees->p90_spreads * spread};
}

/* Regular work whose last run was cut short or crashed, where that is no habit. To history, that
 * run is only a lower bound. */
static bool was_interrupted(const float *values)
{
    return values[FEATURE_SPREAD] < FEATURE_REGULAR_SPREAD &&
           values[FEATURE_LAST_END] != COST_END_DONE &&
           values[FEATURE_OF_EXACT + LEVEL_UNFINISHED] <= 0.5F;
}

/* Regular work with few runs of its own here. History knows its time from other numbers or devices,
 * and rules made on other work could only blur it. */
static bool has_few_runs(const float *values)
{
    if (values[FEATURE_BASIS] == COST_BASIS_PATTERN)
        return values[FEATURE_SPREAD] < extrapolated_spread;
    return values[FEATURE_SPREAD] < FEATURE_REGULAR_SPREAD &&
           values[FEATURE_OF_EXACT + LEVEL_ROUGHNESS] < FEATURE_REGULAR_SPREAD &&
           (values[FEATURE_RUNS] < FEW_RUNS || values[FEATURE_DEVICE_RUNS] < FEW_RUNS);
}

struct trees_answer trees_answer(const struct trees *trees, const struct features *features)
{
    const float *values = features->values;
    if (!trees || was_interrupted(values) || has_few_runs(values)) {
        float order = values[FEATURE_HISTORY];
        float spread = values[FEATURE_SPREAD];
        return (struct trees_answer){values[FEATURE_LIKELY], order, spread,
                                     order + normal_p90_spreads * spread};
    }
    struct trees_answer answer = trees_regress(trees, features);
    if (features->candidate_count > 0)
        answer.likely = choose_likely(trees, features, &answer);
    return answer;
}
