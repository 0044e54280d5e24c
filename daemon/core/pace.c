/* What running tasks say of their progress, and the time left that follows from it. */
#include "daemon/core/state.h"

#include "daemon/core/inspect.h"

/* An expected end moves only by more than this share of the time left, since moving it has a cost.
 */
static const double notable_share = 0.05;

void core_task_progressed(struct core *core, double now, uint64_t attempt, double share,
                          bool may_end_early)
{
    struct attempt *known = attempts_find(&core->attempts, attempt);
    if (!known || !known->job || known->shown.range.count > 1 || isnan(share))
        return;

    /* A task that resumes says nothing of its pace until it has spoken twice. */
    double began_at = known->earlier.ran_s > 0 ? now : known->shown.started_at;
    cost_pace_add(&known->pace, began_at, now, share, may_end_early);
    if (!cost_pace_is_known(&known->pace))
        return;
    double left_s = attempt_time_left(known, core->config.cost, now);
    if (fabs(now + left_s - known->bookings->ends_at) > notable_share * left_s)
        attempts_expect_end(&core->attempts, &core->cluster, known, now, left_s);
}

double core_time_left(const struct core *core, double now, uint64_t attempt)
{
    const struct attempt *known = attempts_find(&core->attempts, attempt);
    if (!known || (isnan(known->shown.predicted_s) && !cost_pace_is_known(&known->pace)))
        return NAN;
    if (known->shown.range.count > 1)
        return known->remaining.tasks * known->shown.predicted_s;
    double left_s = known->bookings->ends_at - now;
    return left_s > 0 ? left_s : attempt_time_left(known, core->config.cost, now);
}
