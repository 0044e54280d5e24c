/* refit_status.c - the cost model's account of itself. */
#include "daemon/server/refit.h"

#include <math.h>

#include "db/attempts.h"
#include "policies/cost_score.h"
#include "proto/message.h"

enum {
    JUDGED_ATTEMPTS = 1000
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

Triga__CostModelStatus *refit_describe(const struct scheduler *scheduler, struct tg_arena *arena)
{
    Triga__CostModelStatus *status = message_new(arena, &triga__cost_model_status__descriptor);
    status->kind = "history";
    status->age_s = NAN;
    status->records = scheduler->cost->generation;
    describe_accuracy(scheduler->db, status);
    return status;
}
