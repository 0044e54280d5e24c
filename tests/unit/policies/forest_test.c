#include <criterion/criterion.h>
#include <math.h>

#include "common/rng.h"
#include "policies/cost/forest.h"
#include "policies/cost/score.h"

TestSuite(forest, .timeout = 120);

enum {
    ROWS = 600,
    WIDTH = 5,
};

Test(forest, our_evaluation_agrees_with_xgboost)
{
    static float rows[ROWS][WIDTH];
    static float labels[ROWS];
    static float fitted[ROWS];
    static struct forest forest;
    struct tg_rng rng = tg_rng_seeded(1);
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t j = 0; j < WIDTH; j++) /* whole numbers fall exactly on the thresholds */
            rows[i][j] = j % 2 ? (float)tg_rng_below(&rng, 4) : (float)tg_rng_normal(&rng);
        labels[i] = 3 + rows[i][0] * rows[i][1] + (rows[i][3] > 1 ? 2.0F : 0);
    }
    float gains[WIDTH] = {0};
    struct tg_error err;
    cr_assert_eq(forest_fit(&forest, &(struct forest_data){rows[0], labels, ROWS, WIDTH},
                            &(struct forest_recipe){40, 0.3, 5},
                            &(struct forest_report){gains, fitted}, &err),
                 0, "%s", err.message);

    double error = 0;
    for (size_t i = 0; i < ROWS; i++) {
        cr_assert_float_eq(forest_evaluate(&forest, rows[i]), fitted[i], 1e-4);
        error += fabsf(fitted[i] - labels[i]) / ROWS;
    }
    cr_assert_lt(error, 0.8);
    cr_assert_gt(gains[0], 3 * gains[4]);
    cr_assert(forest_is_sound(&forest, WIDTH) && !forest_is_sound(&forest, 1));
}

Test(forest, scores_match_a_case_worked_by_hand)
{
    struct cost_outcome items[] = {{1, 1, 5, 2}, {2, 4, 5, 2}, {4, 1, 7, 2}, {8, 64, 6, 9}};
    struct cost_score score = cost_score(&(struct cost_outcomes){items, 4, 4});
    cr_assert_float_eq(score.median_abs_log2_error, 1.5, 1e-12);
    cr_assert_float_eq(score.within_2x, 0.5, 1e-12);
    cr_assert_float_eq(score.spearman, 3.5 / sqrt(5 * 4.5), 1e-12);
    cr_assert_float_eq(score.p90_coverage, 0.75, 1e-12);
}
