#include "policies/cost/trees_fit.h"

#include <math.h>

#include "common/macros.h"
#include "policies/cost/score.h"

enum {
    CHOICE_EXAMPLES = 9000,
    CHOICE_ROWS = 4, /* for each example */
};

static const struct forest_recipe order_recipe = {56, 0.07, 100};
static const struct forest_recipe spread_recipe = {12, 0.25, 80};
static const struct forest_recipe choice_recipe = {28, 0.17, 60};

/* A candidate this far from the truth is half a hit. */
static const float hit_width = 0.4F;

struct table {
    TG_ARRAY(float) rows;
    TG_ARRAY(float) labels;
    size_t width;
};

static void add_row(struct table *table, const float *row, float label)
{
    TG_RESERVE(&table->rows, table->rows.count + table->width);
    memcpy(table->rows.items + table->rows.count, row, table->width * sizeof *row);
    table->rows.count += table->width;
    TG_PUSH(&table->labels, label);
}

/* Empties the table. */
static int fit_table(struct forest *forest, struct table *table, const struct forest_recipe *recipe,
                     float *gains, struct tg_error *err)
{
    struct forest_data data = {table->rows.items, table->labels.items, table->labels.count,
                               table->width};
    int status = 0;
    if (data.row_count > 0)
        status = forest_fit(forest, &data, recipe, &(struct forest_report){.gains = gains}, err);
    TG_ARRAY_FREE(&table->rows);
    TG_ARRAY_FREE(&table->labels);
    return status;
}

static int fit_order(struct trees *trees, const struct examples *examples, struct tg_error *err)
{
    struct table table = {.width = FEATURE_COUNT};
    TG_FOREACH (example, examples)
        add_row(&table, example->features.values, example->time);
    int status = fit_table(&trees->order, &table, &order_recipe, trees->shares, err);

    float total = 0;
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        total += trees->shares[i];
    for (size_t i = 0; i < FEATURE_COUNT && total > 0; i++)
        trees->shares[i] /= total;
    return status;
}

/* A normal deviation is sqrt(pi / 2) times the mean absolute error. */
static int fit_spread(struct trees *trees, const struct examples *examples, struct tg_error *err)
{
    struct table table = {.width = FEATURE_COUNT};
    TG_FOREACH (example, examples) {
        float error = example->time - forest_evaluate(&trees->order, example->features.values);
        add_row(&table, example->features.values, sqrtf((float)M_PI_2) * fabsf(error));
    }
    return fit_table(&trees->spread, &table, &spread_recipe, NULL, err);
}

static int fit_choice(struct trees *trees, const struct examples *examples, struct tg_error *err)
{
    struct table table = {.width = CANDIDATE_FEATURES};
    struct tg_rng rng = tg_rng_seeded(examples->count);
    size_t count = TG_MIN(examples->count, (size_t)CHOICE_EXAMPLES);
    for (size_t i = examples->count - count; i < examples->count; i++) {
        const struct example *example = &examples->items[i];
        struct trees_answer answer = trees_regress(trees, &example->features);
        uint32_t candidates = example->features.candidate_count + 1;
        for (uint32_t c = 0; c < candidates; c++) {
            if (tg_rng_below(&rng, candidates) >= CHOICE_ROWS)
                continue;
            float row[CANDIDATE_FEATURES];
            trees_candidate_row(row, &example->features, c, &answer);
            float miss = (row[CANDIDATE_TIME] - example->time) / hit_width;
            add_row(&table, row, 1 / (1 + miss * miss * miss * miss));
        }
    }
    return fit_table(&trees->choice, &table, &choice_recipe, NULL, err);
}

/* Examples that were fitted on put it a little low, which coverage.h makes up for. */
static void place_p90(struct trees *trees, const struct examples *examples)
{
    TG_ARRAY(double) excesses = {0};
    TG_FOREACH (example, examples) {
        struct trees_answer answer = trees_regress(trees, &example->features);
        TG_PUSH(&excesses, (example->time - answer.order) / answer.spread);
    }
    trees->p90_spreads = (float)cost_quantile(excesses.items, excesses.count, 0.9);
    TG_ARRAY_FREE(&excesses);
}

struct trees *trees_fit(const struct examples *examples, struct tg_error *err)
{
    struct trees *trees = TG_NEW(struct trees);
    trees->learned_until = examples->items[examples->count - 1].ended_at;
    trees->examples = (uint32_t)examples->count;
    if (fit_order(trees, examples, err) < 0 || fit_spread(trees, examples, err) < 0 ||
        fit_choice(trees, examples, err) < 0) {
        free(trees);
        return NULL;
    }
    place_p90(trees, examples);
    return trees;
}

double trees_loss(const struct trees *trees, const struct examples *examples)
{
    double sum = 0;
    TG_FOREACH (example, examples) {
        struct trees_answer answer = trees_answer(trees, &example->features);
        sum += fabsf(answer.order - example->time) + fminf(fabsf(answer.likely - example->time), 1);
    }
    return sum / (double)examples->count;
}
