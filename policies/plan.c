#include "policies/plan.h"

#include <math.h>

#include "common/macros.h"

/* How many of the job's tasks the class could run side by side. */
static uint64_t width_of(const struct policy_view *view, const struct policy_job *job,
                         const struct policy_move *move)
{
    if (job->tasks == 1)
        return 1;
    uint64_t slots = view->classes[move->class_index].total_milli / move->milli;
    return TG_CLAMP(slots, 1U, job->tasks);
}

static void fill_profile(struct plan_profile *profile, const struct policy_class *source,
                         double now)
{
    size_t count = 0;
    uint64_t milli = source->free_milli;
    while (count < source->release_count && milli < profile->wanted_milli)
        milli += source->releases[count++].milli;

    TG_RESERVE(&profile->steps, count + 1);
    struct plan_step *step = profile->steps.items;
    for (size_t i = count; i-- > 0;)
        *step++ =
            (struct plan_step){TG_MAX(source->releases[i].at - now, 0), source->releases[i].milli};
    *step = (struct plan_step){0, source->free_milli};
    profile->steps.count = count + 1;
}

static void fill_profiles(struct plan *plan, const struct policy_view *view)
{
    while (plan->profiles.count < view->class_count)
        TG_PUSH(&plan->profiles, (struct plan_profile){0});
    TG_FOREACH (profile, &plan->profiles)
        profile->wanted_milli = 0;
    for (const struct policy_job *job = view->jobs; job < view->jobs + view->job_count; job++)
        for (const struct policy_move *move = job->moves; move < job->moves + job->move_count;
             move++)
            plan->profiles.items[move->class_index].wanted_milli +=
                (uint64_t)move->milli * job->tasks;
    for (size_t i = 0; i < view->class_count; i++)
        fill_profile(&plan->profiles.items[i], &view->classes[i], view->now);
}

static double time_until_free(const struct plan_profile *profile, uint64_t milli)
{
    uint64_t free_milli = 0;
    for (size_t i = profile->steps.count; i-- > 0;) {
        free_milli += profile->steps.items[i].milli;
        if (free_milli >= milli)
            return profile->steps.items[i].at_s;
    }
    return INFINITY;
}

/* Takes the capacity that is free first, and gives it back at `end_s`. */
static void book(struct plan_profile *profile, uint64_t milli, double end_s)
{
    uint64_t taken = 0;
    while (taken < milli && profile->steps.count) {
        struct plan_step *step = &profile->steps.items[profile->steps.count - 1];
        uint64_t part = TG_MIN(step->milli, milli - taken);
        end_s = TG_MAX(end_s, step->at_s);
        taken += part;
        step->milli -= part;
        if (step->milli == 0)
            profile->steps.count--;
    }

    size_t low = 0;
    size_t high = profile->steps.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (profile->steps.items[middle].at_s > end_s)
            low = middle + 1;
        else
            high = middle;
    }
    TG_INSERT(&profile->steps, low, (struct plan_step){end_s, taken});
}

static struct plan_move plan_one(const struct plan *plan, const struct policy_view *view,
                                 const struct policy_job *job, const struct policy_move *move)
{
    const struct policy_class *target = &view->classes[move->class_index];
    double start_s = time_until_free(&plan->profiles.items[move->class_index], move->milli);

    /* Capacity that is free but of no use to this job, being scattered or held, is not a start. */
    if (!move->legal) {
        double next_release_s = target->release_count ? target->releases->at - view->now : INFINITY;
        start_s = TG_MAX(start_s, next_release_s);
    }
    double waves = job->tasks == 1 ? 1 : ceil(job->tasks / (double)width_of(view, job, move));
    return (struct plan_move){start_s, start_s + waves * move->estimate->order_s, INFINITY};
}

static void plan_job(struct plan *plan, const struct policy_view *view,
                     const struct policy_job *job)
{
    struct plan_move *planned = &plan->moves.items[job->moves - view->moves];
    size_t best = 0;
    for (size_t i = 0; i < job->move_count; i++) {
        planned[i] = plan_one(plan, view, job, &job->moves[i]);
        if (planned[i].end_s < planned[best].end_s)
            best = i;
    }
    for (size_t i = 0; i < job->move_count; i++) {
        if (i != best) {
            planned[i].other_s = planned[best].end_s;
            planned[best].other_s = TG_MIN(planned[best].other_s, planned[i].end_s);
        }
    }

    const struct policy_move *move = &job->moves[best];
    if (isfinite(planned[best].end_s))
        book(&plan->profiles.items[move->class_index], width_of(view, job, move) * move->milli,
             planned[best].end_s);
}

void plan_make(struct plan *plan, const struct policy_view *view)
{
    fill_profiles(plan, view);
    TG_RESERVE(&plan->moves, view->move_count);
    plan->moves.count = view->move_count;
    for (size_t i = 0; i < view->job_count; i++)
        plan_job(plan, view, &view->jobs[i]);
}

void plan_fini(struct plan *plan)
{
    TG_FOREACH (profile, &plan->profiles)
        TG_ARRAY_FREE(&profile->steps);
    TG_ARRAY_FREE(&plan->profiles);
    TG_ARRAY_FREE(&plan->moves);
}
