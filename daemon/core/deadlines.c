/* Deadlines. A job is urgent once its time to spare, by the 90th percentile of its run time, is
 * less than it may have to wait for room. Urgent jobs start before the policy is asked, but after
 * the guard, and priority and fair share still bind them: a deadline is anybody's to ask for. A job
 * that can no longer be in time is like any other. */
#include "daemon/core/fair.h"

#include "common/macros.h"
#include "daemon/core/inspect.h"

enum {
    MOST_LOOKED_AT = 1024, /* the jobs that are due first */
    MOST_STARTS = 64,      /* of one job, in one pass */
};

/* Estimates of waits are rough, so a job is urgent this many times its own length earlier. */
static const double margin = 1;

/* The time at which a job becomes urgent moves with the clock, and may always lie just ahead. */
static const double least_pause_s = 0.05;

struct urgent {
    struct job *job;
    double latest_start;
};

void deadlines_add(struct core *core, const struct job *job)
{
    if (isinf(job->deadline_at))
        return;
    size_t index = core->due.count;
    while (index > 0 && core->due.items[index - 1].at > job->deadline_at)
        index--;
    TG_INSERT(&core->due, index, (struct due_job){job->deadline_at, job->id});
}

static struct outlook outlook_for(struct core *core, struct job *job, double now)
{
    request_update(job->request, &core->cluster);
    return outlook_of(&core->cluster, &core->holds, job,
                      estimate_current(core->config.cost, job, now), now);
}

static bool could_be_in_time(const struct outlook *outlook, size_t choice)
{
    const struct cost_estimate *estimate = &outlook->estimates[choice];
    double run_s = estimate->likely_s * objectives_waves(outlook->job, choice);
    return !cost_is_known(estimate) || outlook->now + run_s <= outlook->job->deadline_at;
}

/* INFINITY if it cannot be in time. */
static double urgent_from(const struct outlook *outlook, double *latest_start)
{
    const struct job *job = outlook->job;
    int best = estimate_best(job, estimate_kept(job));
    if (best < 0 || !could_be_in_time(outlook, (size_t)best))
        return INFINITY;
    const struct demand *demand = &job->request->choices.items[best].demand;
    double longest_s = outlook->estimates[best].p90_s * objectives_waves(job, (size_t)best);

    /* If it lets the present chance go, the next comes when its pool has as much free again. */
    uint64_t spare_milli;
    double next_chance_at = pool_free_at(
        demand->pool, demand->pool->milli[HORIZON_NOW] + demand->milli, outlook->now, &spare_milli);
    double wait_s = isfinite(next_chance_at) ? next_chance_at - outlook->now : 0;
    *latest_start = job->deadline_at - longest_s;
    return job->deadline_at - (1 + margin) * longest_s - wait_s;
}

bool deadlines_allow_delay(const struct attempt *attempt, double delay_s, double now)
{
    double deadline_at = attempt->job->deadline_at;
    double longest_s = attempt->left->items[attempt->choice].p90_s;
    return deadline_at < now || now + delay_s + (1 + margin) * longest_s <= deadline_at;
}

static int compare_urgency(const void *left, const void *right)
{
    const struct urgent *a = left;
    const struct urgent *b = right;
    if (a->latest_start != b->latest_start)
        return a->latest_start < b->latest_start ? -1 : 1;
    return a->job->id < b->job->id ? -1 : 1;
}

void deadlines_each_urgent(struct core *core, double now,
                           void (*visit)(void *context, struct job *job), void *context)
{
    TG_ARRAY(struct urgent) urgent = {0};
    struct due_job *due = core->due.items;
    size_t count = TG_MIN(core->due.count, (size_t)MOST_LOOKED_AT);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct job *job = due[i].at > now ? jobs_find(&core->jobs, due[i].id) : NULL;
        if (!job)
            continue;
        due[kept++] = due[i];
        if (job->seat.tasks == 0)
            continue;
        struct outlook outlook = outlook_for(core, job, now);
        double latest_start = 0;
        double from = urgent_from(&outlook, &latest_start);
        if (from <= now)
            TG_PUSH(&urgent, (struct urgent){job, latest_start});
        else
            core->wake_at = fmin(core->wake_at, fmax(from, now + least_pause_s));
    }
    if (kept < count)
        memmove(due + kept, due + count, (core->due.count - count) * sizeof *due);
    core->due.count -= count - kept;
    if (urgent.count == 0)
        return;

    qsort(urgent.items, urgent.count, sizeof *urgent.items, compare_urgency);
    queue_raise_bars(&core->queue, &core->cluster);
    fair_survey_pools(core, now);
    TG_FOREACH (each, &urgent)
        if (!fair_is_ahead(core, each->job))
            visit(context, each->job);
    TG_ARRAY_FREE(&urgent);
}

/* The fastest that it can start on and be in time, or -1. */
static int choose(struct core *core, const struct outlook *outlook)
{
    const struct job *job = outlook->job;
    int best = -1;
    for (size_t i = 0; i < job->request->choices.count; i++) {
        if (objectives_wait_s(&core->objectives, outlook, i) > 0 || !could_be_in_time(outlook, i) ||
            (objectives_apply(&core->objectives, job) &&
             objectives_rule(&core->objectives, outlook, i)))
            continue;
        if (best < 0 || outlook->estimates[i].likely_s < outlook->estimates[best].likely_s)
            best = (int)i;
    }
    return best;
}

struct pass {
    struct core *core;
    double now;
};

static void start_urgent(void *context, struct job *job)
{
    const struct pass *pass = context;
    for (size_t starts = 0; starts < MOST_STARTS && job->seat.tasks > 0; starts++) {
        struct outlook outlook = outlook_for(pass->core, job, pass->now);
        int choice = choose(pass->core, &outlook);
        if (choice < 0)
            return;
        schedule_start(pass->core, &outlook, (size_t)choice);
        queue_raise_bars(&pass->core->queue, &pass->core->cluster);
    }
}

void deadlines_run(struct core *core, double now)
{
    deadlines_each_urgent(core, now, start_urgent, &(struct pass){core, now});
}

double core_earliest_end(struct core *core, double now, uint64_t job, double *p90_end)
{
    struct job *known = jobs_find(&core->jobs, job);
    *p90_end = NAN;
    if (!known || known->has_ended)
        return NAN;
    request_update(known->request, &core->cluster);
    struct estimates *estimates = estimate_afresh(core->config.cost, known, now);
    struct outlook outlook = outlook_of(&core->cluster, &core->holds, known, estimates, now);
    queue_raise_bars(&core->queue, &core->cluster);

    /* Tasks share out over all the choices, each at its own pace. */
    double first_end = NAN;
    double first_start_s = NAN;
    double tasks_per_s = 0;
    double doubt_s = 0;
    for (size_t i = 0; i < estimates->count; i++) {
        const struct cost_estimate *estimate = &estimates->items[i];
        const struct choice *choice = &known->request->choices.items[i];
        if (!choice->possible || !cost_is_known(estimate) || !isfinite(estimate->likely_s))
            continue;
        double wait_s = objectives_wait_s(&core->objectives, &outlook, i);
        wait_s = isfinite(wait_s) ? wait_s : 0;
        uint64_t slots = choice->demand.pool->milli[HORIZON_EMPTY] / choice->demand.milli;
        tasks_per_s += (double)slots / estimate->likely_s;
        first_start_s = fmin(first_start_s, wait_s);
        if (!(first_end <= now + wait_s + estimate->likely_s)) {
            first_end = now + wait_s + estimate->likely_s;
            doubt_s = estimate->p90_s - estimate->likely_s;
        }
    }
    free(estimates);
    double end = fmax(first_end, now + first_start_s + known->task_count / tasks_per_s);
    *p90_end = end + doubt_s;
    return end;
}
