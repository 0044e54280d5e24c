/* Urgent jobs start, or evict, before the policy is asked, but after the guard. Priority and fair
 * share still bind them: a deadline is anybody's to ask for. */
#include "daemon/core/fair.h"

#include "common/macros.h"
#include "daemon/core/inspect.h"
#include "daemon/core/urgency.h"

enum {
    MOST_LOOKED_AT = 1024, /* the jobs that are due first */
    MOST_STARTS = 64,      /* of one job, in one pass */
};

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
        struct outlook outlook = core_outlook(core, job, now);
        int best = estimate_best(job, estimate_kept(job));
        double from = best < 0 ? INFINITY : urgency_begins_at(&outlook, (size_t)best);
        if (from <= now)
            TG_PUSH(&urgent, (struct urgent){job, urgency_latest_start(&outlook, (size_t)best)});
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
        if (objectives_wait_s(&core->objectives, outlook, i) > 0 ||
            !urgency_could_be_in_time(outlook, i) ||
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
    bool some_wait;
};

static void start_urgent(void *context, struct job *job)
{
    struct pass *pass = context;
    for (size_t starts = 0; starts < MOST_STARTS && job->seat.tasks > 0; starts++) {
        struct outlook outlook = core_outlook(pass->core, job, pass->now);
        int choice = choose(pass->core, &outlook);
        if (choice < 0) {
            pass->some_wait = true;
            return;
        }
        schedule_start(pass->core, &outlook, (size_t)choice);
        queue_raise_bars(&pass->core->queue, &pass->core->cluster);
    }
}

void deadlines_run(struct core *core, double now)
{
    struct pass pass = {.core = core, .now = now};
    deadlines_each_urgent(core, now, start_urgent, &pass);

    /* Left to the policy, they would take a free device on which they are late. */
    if (pass.some_wait && core->attempts.movable)
        preempt_for_deadlines(core, now);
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
        tasks_per_s += demand_slots(&choice->demand) / estimate->likely_s;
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
