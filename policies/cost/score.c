#include "policies/cost/score.h"

#include <math.h>

#include "common/compare.h"

struct ranked {
    double value; /* first, so that these sort as doubles */
    size_t index;
};

double cost_quantile(double *values, size_t count, double share)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, tg_compare_doubles);
    double at = share * (double)(count - 1);
    return (values[(size_t)floor(at)] + values[(size_t)ceil(at)]) / 2;
}

/* Replaces each value with its rank, less the mean rank. */
static void rank(double *values, size_t count)
{
    struct ranked *sorted = tg_calloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct ranked){values[i], i};
    qsort(sorted, count, sizeof *sorted, tg_compare_doubles);
    for (size_t first = 0, end = 0; first < count; first = end) {
        end = first + 1;
        while (end < count && sorted[end].value == sorted[first].value)
            end++;
        for (size_t i = first; i < end; i++)
            values[sorted[i].index] = ((double)(first + end) - (double)count) / 2;
    }
    free(sorted);
}

static double spearman(const struct cost_outcomes *outcomes)
{
    double *truths = tg_calloc(outcomes->count, sizeof *truths);
    double *orders = tg_calloc(outcomes->count, sizeof *orders);
    for (size_t i = 0; i < outcomes->count; i++) {
        truths[i] = outcomes->items[i].true_s;
        orders[i] = outcomes->items[i].order_s;
    }
    rank(truths, outcomes->count);
    rank(orders, outcomes->count);

    double product = 0;
    double truth_squares = 0;
    double order_squares = 0;
    for (size_t i = 0; i < outcomes->count; i++) {
        product += truths[i] * orders[i];
        truth_squares += truths[i] * truths[i];
        order_squares += orders[i] * orders[i];
    }
    free(truths);
    free(orders);
    return truth_squares * order_squares > 0 ? product / sqrt(truth_squares * order_squares) : NAN;
}

struct cost_score cost_score(const struct cost_outcomes *outcomes)
{
    if (outcomes->count == 0)
        return (struct cost_score){NAN, NAN, NAN, NAN};

    double *errors = tg_calloc(outcomes->count, sizeof *errors);
    double close = 0;
    double covered = 0;
    for (size_t i = 0; i < outcomes->count; i++) {
        const struct cost_outcome *outcome = &outcomes->items[i];
        errors[i] = fabs(log2(outcome->likely_s / outcome->true_s));
        close += errors[i] <= 1;
        covered += outcome->true_s <= outcome->p90_s;
    }
    struct cost_score score = {
        .median_abs_log2_error = cost_quantile(errors, outcomes->count, 0.5),
        .within_2x = close / (double)outcomes->count,
        .spearman = spearman(outcomes),
        .p90_coverage = covered / (double)outcomes->count,
    };
    free(errors);
    return score;
}
