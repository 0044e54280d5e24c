#include "daemon/core/estimate.h"

struct cost_query estimate_query(const struct job *job, double now)
{
    return (struct cost_query){
        .job = job->id,
        .user = job->request->key->user,
        .task_count = job->task_count,
        .signature = &job->signature,
        .size = job->size,
        .time_limit_s = job->time_limit_s,
        .submitted_at = job->submitted_at,
        .now = now,
    };
}

static struct estimates *estimate_into(struct estimates *estimates, struct cost_model *cost,
                                       const struct job *job, double now, bool is_for_ordering)
{
    size_t count = job->request->targets.count;
    struct cost_query query = estimate_query(job, now);
    query.is_for_ordering = is_for_ordering;
    if (!estimates || estimates->count != count)
        estimates = tg_realloc(estimates, 1, sizeof *estimates + count * sizeof *estimates->items);
    estimates->generation = cost->generation;
    estimates->count = count;
    if (count)
        cost->predict(cost, &query, job->request->targets.items, count, estimates->items);
    return estimates;
}

struct estimates *estimate_afresh(struct cost_model *cost, const struct job *job, double now)
{
    return estimate_into(NULL, cost, job, now, false);
}

const struct estimates *estimate_kept(const struct job *job)
{
    const struct estimates *kept = job->seat.estimates;
    return kept && kept->count == job->request->targets.count ? kept : NULL;
}

const struct estimates *estimate_current(struct cost_model *cost, struct job *job, double now)
{
    const struct estimates *kept = estimate_kept(job);
    if (!kept || kept->generation != cost->generation)
        job->seat.estimates = estimate_into(job->seat.estimates, cost, job, now, true);
    return job->seat.estimates;
}

void estimate_forget(struct job *job)
{
    free(job->seat.estimates);
    job->seat.estimates = NULL;
}

int estimate_best(const struct job *job, const struct estimates *estimates)
{
    const struct choice *choices = job->request->choices.items;
    int best = -1;
    for (int i = 0; i < (int)estimates->count; i++) {
        if (!isfinite(estimates->items[i].order_s))
            continue;
        if (best < 0 || choices[i].possible > choices[best].possible ||
            (choices[i].possible == choices[best].possible &&
             estimates->items[i].order_s < estimates->items[best].order_s))
            best = i;
    }
    return best;
}

double estimate_shown_s(const struct cost_estimate *estimate)
{
    return cost_is_known(estimate) && isfinite(estimate->likely_s) ? estimate->likely_s : NAN;
}
