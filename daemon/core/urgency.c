#include "daemon/core/urgency.h"

/* Estimates of waits are rough, so a job is urgent this many times its own length earlier. */
static const double margin = 1;

double urgency_waves(const struct job *job, size_t choice)
{
    double slots = demand_slots(&job->request->choices.items[choice].demand);
    return fmax(ceil(job->seat.tasks / slots), 1);
}

static double longest_s(const struct outlook *outlook, size_t choice)
{
    return outlook->estimates[choice].p90_s * urgency_waves(outlook->job, choice);
}

bool urgency_could_be_in_time(const struct outlook *outlook, size_t choice)
{
    const struct cost_estimate *estimate = &outlook->estimates[choice];
    double run_s = cost_is_known(estimate) ? estimate->likely_s : 0;
    return outlook->now + run_s * urgency_waves(outlook->job, choice) <= outlook->job->deadline_at;
}

double urgency_latest_start(const struct outlook *outlook, size_t choice)
{
    return outlook->job->deadline_at - longest_s(outlook, choice);
}

double urgency_begins_at(const struct outlook *outlook, size_t choice)
{
    if (isinf(outlook->job->deadline_at) || !urgency_could_be_in_time(outlook, choice))
        return INFINITY;

    /* If it lets the present chance go, the next comes when its pool has as much free again. */
    const struct demand *demand = &outlook->job->request->choices.items[choice].demand;
    uint64_t spare_milli;
    double next_chance_at = pool_free_at(
        demand->pool, demand->pool->milli[HORIZON_NOW] + demand->milli, outlook->now, &spare_milli);
    double wait_s = isfinite(next_chance_at) ? next_chance_at - outlook->now : 0;
    return urgency_latest_start(outlook, choice) - margin * longest_s(outlook, choice) - wait_s;
}

bool urgency_allows_delay(const struct attempt *attempt, double delay_s, double now)
{
    double deadline_at = attempt->job->deadline_at;
    double left_s = attempt->left->items[attempt->choice].p90_s;
    return deadline_at < now || now + delay_s + (1 + margin) * left_s <= deadline_at;
}
