#include "policies/cost/learner.h"

#include <math.h>

#include "common/log.h"
#include "common/macros.h"
#include "policies/cost/boosted.h"
#include "policies/cost/trees_fit.h"

enum {
    MOST_EXAMPLES = 18000,
    MOST_JUDGED = 2000,
    LEAST_JUDGED = 24,
};

static const double judged_share = 0.15;

/* The latest jobs are often one burst, so a change between history and trees needs a clear win. */
static const double margin_to_start = 1.03;
static const double margin_to_stay = 0.95;

struct pending {
    uint64_t key;
    struct features features;
    UT_hash_handle hh;
};

struct learner {
    struct cost_model model;
    struct cost_model *boosted;
    struct pending *pending;           /* the attempts that run */
    TG_ARRAY(struct example) examples; /* in the order of their ends */
    bool refits_itself;
    uint64_t seen;
    uint64_t seen_at_refit;
};

static struct learner *learner_of(const struct cost_model *model)
{
    return TG_CONTAINER(model, struct learner, model);
}

static void predict(struct cost_model *model, const struct cost_query *query,
                    const struct cost_target *targets, size_t count,
                    struct cost_estimate *estimates)
{
    struct cost_model *boosted = learner_of(model)->boosted;
    boosted->predict(boosted, query, targets, count, estimates);
}

/* Of the attempts that one job starts at one instant, only the first becomes an example. */
static void started(struct cost_model *model, const struct cost_query *query,
                    const struct cost_target *target)
{
    struct learner *learner = learner_of(model);
    uint64_t key = cost_attempt_key(query);
    struct pending *pending;
    TABLE_FIND(learner->pending, key, pending);
    if (!pending) {
        pending = TG_NEW(struct pending);
        pending->key = key;
        boosted_features(learner->boosted, query, target, &pending->features);
        TABLE_ADD(learner->pending, key, pending);
    }
    learner->boosted->started(learner->boosted, query, target);
    model->generation = learner->boosted->generation;
}

static void keep_example(struct learner *learner, const struct features *features,
                         const struct cost_record *record)
{
    const float *values = features->values;
    if (boosted_is_quick_crash(record, values[FEATURE_ANCHOR] + values[FEATURE_HISTORY],
                               values[FEATURE_SPREAD]))
        return;
    if (learner->examples.count == MOST_EXAMPLES + MOST_EXAMPLES / 4) {
        struct example *items = learner->examples.items;
        memmove(items, items + MOST_EXAMPLES / 4, MOST_EXAMPLES * sizeof *items);
        learner->examples.count = MOST_EXAMPLES;
    }
    float time = (float)cost_record_log_s(record) - values[FEATURE_ANCHOR];
    TG_PUSH(&learner->examples, (struct example){*features, time, record->ended_at});
    learner->seen++;
}

static size_t count_to_judge(const struct learner *learner, size_t count)
{
    const struct trees *serving = boosted_trees(learner->boosted);
    const struct example *last = &learner->examples.items[learner->examples.count - 1];
    size_t most = TG_MIN((size_t)(judged_share * (double)count), (size_t)MOST_JUDGED);
    size_t judged = 0;
    while (judged < most && (!serving || (last - judged)->ended_at > serving->learned_until))
        judged++;
    return judged;
}

static void judge(struct learner *learner, struct trees *fresh, const struct examples *latest,
                  struct learner_verdict *verdict)
{
    const struct trees *serving = boosted_trees(learner->boosted);
    double *losses = verdict->losses;
    losses[LEARNER_HISTORY] = trees_loss(NULL, latest);
    losses[LEARNER_OLD_TREES] = serving ? trees_loss(serving, latest) : NAN;
    losses[LEARNER_NEW_TREES] = trees_loss(fresh, latest);

    verdict->winner = losses[LEARNER_OLD_TREES] <= losses[LEARNER_NEW_TREES] ? LEARNER_OLD_TREES
                                                                             : LEARNER_NEW_TREES;
    if (losses[LEARNER_HISTORY] <=
        (serving ? margin_to_stay : margin_to_start) * losses[verdict->winner])
        verdict->winner = LEARNER_HISTORY;

    if (verdict->winner == LEARNER_HISTORY)
        boosted_serve(learner->boosted, NULL);
    if (verdict->winner == LEARNER_NEW_TREES)
        boosted_serve(learner->boosted, fresh);
    else
        free(fresh);
    learner->model.generation = learner->boosted->generation;
}

int learner_refit(struct cost_model *model, struct learner_verdict *verdict, struct tg_error *err)
{
    struct learner *learner = learner_of(model);
    size_t count = TG_MIN(learner->examples.count, (size_t)MOST_EXAMPLES);
    *verdict = (struct learner_verdict){.judged = count ? count_to_judge(learner, count) : 0,
                                        .losses = {NAN, NAN, NAN, NAN}};
    learner->seen_at_refit = learner->seen;
    if (verdict->judged < LEAST_JUDGED)
        return 0;

    const struct example *end = learner->examples.items + learner->examples.count;
    struct examples older = {end - count, count - verdict->judged};
    struct examples latest = {end - verdict->judged, verdict->judged};
    struct trees *fresh = trees_fit(&older, err);
    if (!fresh)
        return -1;
    fresh->fitted_at = end[-1].ended_at;
    judge(learner, fresh, &latest, verdict);
    return 0;
}

static void observe(struct cost_model *model, const struct cost_record *record)
{
    struct learner *learner = learner_of(model);
    struct cost_query query = cost_record_query(record);
    uint64_t key = cost_attempt_key(&query);
    struct pending *pending;
    TABLE_FIND(learner->pending, key, pending);
    if (pending) {
        HASH_DEL(learner->pending, pending);
        if (cost_record_has_time(record))
            keep_example(learner, &pending->features, record);
        free(pending);
    }
    learner->boosted->observe(learner->boosted, record);
    model->generation = learner->boosted->generation;

    struct learner_verdict verdict;
    struct tg_error err;
    if (learner->refits_itself && boosted_refit_is_due(learner->seen_at_refit, learner->seen) &&
        learner_refit(model, &verdict, &err) < 0) {
        tg_complain("the cost model goes on without refits: %s", err.message);
        learner->refits_itself = false;
    }
}

static void destroy(struct cost_model *model)
{
    struct learner *learner = learner_of(model);
    TABLE_DESTROY(learner->pending, free);
    TG_ARRAY_FREE(&learner->examples);
    cost_model_destroy(learner->boosted);
    free(learner);
}

struct cost_model *learner_create_idle(struct trees *serving)
{
    struct learner *learner = TG_NEW(struct learner);
    learner->boosted = boosted_create();
    boosted_serve(learner->boosted, serving);
    learner->model = (struct cost_model){
        .predict = predict,
        .revise = cost_revise_by_spread,
        .started = started,
        .observe = observe,
        .destroy = destroy,
        .generation = learner->boosted->generation,
    };
    return &learner->model;
}

struct cost_model *learner_create(void)
{
    struct cost_model *model = learner_create_idle(NULL);
    learner_of(model)->refits_itself = true;
    return model;
}

const struct trees *learner_trees(const struct cost_model *model)
{
    return boosted_trees(learner_of(model)->boosted);
}
