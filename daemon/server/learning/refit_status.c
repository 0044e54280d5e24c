/* refit_status.c - the cost model's account of itself. */
#include "daemon/server/learning/refit.h"

#include <math.h>

#include "db/attempts.h"
#include "policies/cost/boosted.h"
#include "policies/cost/score.h"
#include "proto/message.h"

enum {
    JUDGED_ATTEMPTS = 1000,
    SHOWN_FEATURES = 8,
};

static void describe_accuracy(struct sql *db, Triga__CostModelStatus *status)
{
    struct cost_outcomes outcomes = {0};
    struct store_attempt row;
    struct sql_rows *rows = store_history(db, JUDGED_ATTEMPTS);
    while (SQL_NEXT(rows, &row)) {
        if (strcmp(row.ending, cost_end_name(COST_END_DONE)) != 0 || !(row.predicted_s > 0) ||
            !(row.run_s > 0))
            continue;
        TG_PUSH(&outcomes, (struct cost_outcome){row.run_s / row.ended_tasks, row.predicted_s,
                                                 row.predicted_s, row.predicted_s});
    }
    struct cost_score score = cost_score(&outcomes);
    status->judged = (uint32_t)outcomes.count;
    status->median_abs_log2_error = score.median_abs_log2_error;
    status->within_2x = score.within_2x;
    TG_ARRAY_FREE(&outcomes);
}

static void describe_features(const struct trees *trees, Triga__CostModelStatus *status,
                              struct tg_arena *arena)
{
    float shares[FEATURE_COUNT];
    memcpy(shares, trees->shares, sizeof shares);
    while (status->n_features < SHOWN_FEATURES) {
        size_t best = 0;
        for (size_t i = 1; i < FEATURE_COUNT; i++)
            best = shares[i] > shares[best] ? i : best;
        if (!(shares[best] > 0))
            return;
        Triga__CostModelStatus__Feature *feature =
            message_new(arena, &triga__cost_model_status__feature__descriptor);
        feature->name = tg_arena_strdup(arena, feature_name((enum feature)best).text);
        feature->share = shares[best];
        MESSAGE_ADD(arena, status, features, feature);
        shares[best] = 0;
    }
}

Triga__CostModelStatus *refit_describe(const struct scheduler *scheduler, struct tg_arena *arena)
{
    const struct trees *trees = boosted_trees(scheduler->cost);
    Triga__CostModelStatus *status = message_new(arena, &triga__cost_model_status__descriptor);
    status->kind = trees ? "boosted" : "history";
    status->age_s = trees ? fmax(scheduler_now(scheduler) - trees->fitted_at, 0) : NAN;
    status->records = trees ? trees->examples : boosted_records(scheduler->cost);
    status->last_refit = tg_arena_strdup(arena, refit_last_outcome(scheduler->refit));
    describe_accuracy(scheduler->db, status);
    if (trees)
        describe_features(trees, status, arena);
    return status;
}
