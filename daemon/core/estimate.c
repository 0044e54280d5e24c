#include "daemon/core/estimate.h"

static const double least_left_s = 0.001;

const struct cost_estimate estimate_none = {NAN, NAN, NAN, NAN, NAN, NAN, .basis = COST_BASIS_NONE};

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

static struct estimates *predict_into(struct estimates *estimates, struct cost_model *cost,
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
    for (size_t i = 0; i < count; i++)
        cost_seed(&estimates->items[i], &query, &job->request->targets.items[i]);
    return estimates;
}

struct estimates *estimate_whole(struct cost_model *cost, const struct job *job, double now)
{
    return predict_into(NULL, cost, job, now, true);
}

uint64_t estimate_place(const struct job *job, size_t choice)
{
    const struct choice *chosen = &job->request->choices.items[choice];
    return (chosen->demand.pool->key + chosen->option) >> 1; /* It is stored as a signed number. */
}

static double unbiased_s(const struct cost_estimate *estimate)
{
    return estimate->is_trial ? estimate->likely_s : estimate->order_s;
}

/* The share of a whole task that has been saved; it passes 1 if the estimate was too low. NAN if
 * the place where the work was done is gone. */
static double share_saved(const struct job *job, const struct estimates *whole,
                          const struct core_saved *saved)
{
    for (size_t i = 0; i < whole->count; i++)
        if (estimate_place(job, i) == saved->work_on && isfinite(whole->items[i].order_s))
            return saved->work_s / unbiased_s(&whole->items[i]);
    return NAN;
}

double estimate_work_s(const struct job *job, const struct estimates *whole,
                       const struct core_saved *saved, size_t choice)
{
    double work_s = share_saved(job, whole, saved) * unbiased_s(&whole->items[choice]);
    return isfinite(work_s) ? work_s : saved->work_s;
}

static void deduct(struct cost_estimate *estimate, double done_s, double most_s)
{
    estimate->order_s = unbiased_s(estimate);
    estimate->is_trial = false;
    double left_s = fmax(fmin(cost_time_left(estimate, done_s), most_s), least_left_s);
    double p90_s = fmax(estimate->p90_s - done_s, left_s * estimate->p90_s / estimate->order_s);
    estimate->energy_j *= left_s / estimate->likely_s;
    estimate->p90_s = fmax(fmin(p90_s, most_s), left_s);
    estimate->likely_s = left_s;
    estimate->order_s = left_s;
}

void estimate_deduct(const struct job *job, struct estimates *estimates,
                     const struct core_saved *saved)
{
    double share = share_saved(job, estimates, saved);
    for (size_t i = 0; i < estimates->count; i++) {
        struct cost_estimate *estimate = &estimates->items[i];
        if (isfinite(estimate->order_s))
            deduct(estimate, isnan(share) ? saved->work_s : share * unbiased_s(estimate),
                   job->time_limit_s - saved->ran_s);
    }
}

static struct estimates *estimate_into(struct estimates *estimates, struct cost_model *cost,
                                       const struct job *job, double now, bool is_for_ordering)
{
    estimates = predict_into(estimates, cost, job, now, is_for_ordering);
    const struct retry *retry = job->checkpoints ? job_next_retry(job) : NULL;
    if (retry && retry->state.saved.ran_s > 0)
        estimate_deduct(job, estimates, &retry->state.saved);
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
