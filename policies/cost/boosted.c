#include "policies/cost/boosted.h"

#include <math.h>

#include "common/macros.h"
#include "policies/cost/coverage.h"
#include "policies/cost/trial.h"

/* Of the records between two refits. */
enum {
    LEAST_NEW = 200,
    MOST_NEW = 5000,
};

static const double start_up_s = 10;
static const double steady_spread = 0.5;

struct boosted {
    struct cost_model model;
    struct history *history;
    struct recall recall;
    struct coverage coverage;
    struct trees *trees;
    uint64_t records;
};

static struct boosted *boosted_of(struct cost_model *model)
{
    return TG_CONTAINER(model, struct boosted, model);
}

static struct cost_estimate estimate_on(const struct boosted *boosted,
                                        const struct history_match *match,
                                        const struct cost_target *target)
{
    struct feature_source source = feature_source(match, &boosted->recall, target);
    struct features features;
    features_describe_job(&features, &source);
    if (!match->query->is_for_ordering)
        features_add_candidates(&features, &source);
    struct trees_answer answer = trees_answer(boosted->trees, &features);

    double anchor = source.anchor;
    struct cost_logs logs = {anchor + answer.likely, anchor + answer.order, anchor + answer.p90};
    struct cost_estimate estimate = history_grounds(match, &source.guess);
    estimate.spread = answer.spread;
    cost_set_times(&estimate, &logs, match->query, target);
    return estimate;
}

static void predict(struct cost_model *model, const struct cost_query *query,
                    const struct cost_target *targets, size_t count,
                    struct cost_estimate *estimates)
{
    const struct boosted *boosted = boosted_of(model);
    if (boosted->trees) {
        struct history_match match = history_match(boosted->history, query);
        for (size_t i = 0; i < count; i++)
            estimates[i] = estimate_on(boosted, &match, &targets[i]);
        trial_offer(&match, targets, count, estimates);
    } else {
        history_predict(&boosted->history->model, query, targets, count, estimates);
    }
    for (size_t i = 0; i < count; i++)
        coverage_correct(&boosted->coverage, query, &estimates[i]);
}

void boosted_features(struct cost_model *model, const struct cost_query *query,
                      const struct cost_target *target, struct features *features)
{
    const struct boosted *boosted = boosted_of(model);
    struct history_match match = history_match(boosted->history, query);
    struct feature_source source = feature_source(&match, &boosted->recall, target);
    features_describe_job(features, &source);
    features_add_candidates(features, &source);
}

static void started(struct cost_model *model, const struct cost_query *query,
                    const struct cost_target *target)
{
    struct boosted *boosted = boosted_of(model);
    struct cost_query rough = *query;
    struct cost_estimate estimate;
    rough.is_for_ordering = true;
    predict(model, &rough, target, 1, &estimate);
    coverage_start(&boosted->coverage, query, estimate.p90_s);
    recall_start(&boosted->recall, query);
    if (trial_note_start(boosted->history, query, target))
        model->generation++;
}

static void remember(struct boosted *boosted, const struct cost_record *record)
{
    struct cost_query query = cost_record_query(record);
    struct cost_target target = cost_record_target(record);
    struct scaling_place place = history_place(&target);
    struct history_match match = history_match(boosted->history, &query);
    double log_s = cost_record_log_s(record);
    struct history_guess guess = history_guess(&match, &place);
    if (boosted_is_quick_crash(record, guess.mean, sqrt(guess.variance))) {
        recall_end(&boosted->recall, record, NULL);
        return;
    }
    struct recall_run run = {
        .submitted_at = record->submitted_at,
        .ended_at = record->ended_at,
        .log_s = (float)(log_s - match.log_size - history_slowness(boosted->history, &place)),
        .end = record->end,
    };
    recall_end(&boosted->recall, record, &run);
}

static void observe(struct cost_model *model, const struct cost_record *record)
{
    struct boosted *boosted = boosted_of(model);
    boosted->records++;
    coverage_end(&boosted->coverage, record);
    if (cost_record_has_time(record))
        remember(boosted, record);
    else
        recall_end(&boosted->recall, record, NULL);
    boosted->history->model.observe(&boosted->history->model, record);
    model->generation++;
}

static void destroy(struct cost_model *model)
{
    struct boosted *boosted = boosted_of(model);
    cost_model_destroy(&boosted->history->model);
    recall_fini(&boosted->recall);
    coverage_fini(&boosted->coverage);
    free(boosted->trees);
    free(boosted);
}

struct cost_model *boosted_create(void)
{
    struct boosted *boosted = TG_NEW(struct boosted);
    boosted->model = (struct cost_model){
        .predict = predict,
        .revise = cost_revise_by_spread,
        .started = started,
        .observe = observe,
        .destroy = destroy,
    };
    boosted->history = TG_CONTAINER(cost_history_create(), struct history, model);
    return &boosted->model;
}

void boosted_serve(struct cost_model *model, struct trees *trees)
{
    struct boosted *boosted = boosted_of(model);
    free(boosted->trees);
    boosted->trees = trees;
    model->generation++;
}

const struct trees *boosted_trees(const struct cost_model *model)
{
    return TG_CONTAINER(model, struct boosted, model)->trees;
}

uint64_t boosted_records(const struct cost_model *model)
{
    return TG_CONTAINER(model, struct boosted, model)->records;
}

bool boosted_refit_is_due(uint64_t before, uint64_t now)
{
    return now - before >= TG_CLAMP(before * 2 / 5, (uint64_t)LEAST_NEW, (uint64_t)MOST_NEW);
}

bool boosted_is_quick_crash(const struct cost_record *record, double expected_log_s, double spread)
{
    double log_s = cost_record_log_s(record);
    if (record->end != COST_END_FAILED)
        return false;
    return log_s < log(start_up_s) || (spread < steady_spread && log_s < expected_log_s + log(0.1));
}
