/* Evicting an attempt, and keeping count of the work that checkpoints hold. */
#include "daemon/core/state.h"

#include <stdio.h>

/* What is left of a task is worked out again once it may have changed by this share. */
static const double assessment_share = 0.2;

/* An attempt runs for this many times the cost of a move before one is made for gain, so that moves
 * take a bounded share of any job's time. */
static const double settling_moves = 5;
static const double least_settling_s = 10;

void attempt_evict(struct core *core, struct attempt *attempt, const char *reason, uint64_t for_job,
                   double now)
{
    if (attempt->shown.stopping || attempt_is_evicted(attempt))
        return;
    struct core_eviction eviction = {.for_job = for_job, .at = now};
    snprintf(eviction.reason, sizeof eviction.reason, "%s", reason);
    attempts_mark_evicted(&core->attempts, attempt, &eviction);
    decisions_add(&core->decisions,
                  (struct core_decision){.kind = CORE_EVICT_ATTEMPT, .attempt = &attempt->shown},
                  reason);
}

static int find_choice(const struct attempt *attempt)
{
    const struct request *request = attempt->job->request;
    TG_FOREACH (choice, &request->choices)
        if (choice->demand.pool == attempt->pool && choice->option == attempt->shown.option)
            return (int)(choice - request->choices.items);
    return -1;
}

void attempt_resume(struct core *core, struct attempt *attempt, double now)
{
    struct job *job = attempt->job;
    if (!job->checkpoints)
        return;
    const struct retry *retry = job_find_retry(job, attempt->shown.range.first);
    if (retry && attempt->remaining.tasks > 0)
        attempt->earlier = retry->state.saved;
    attempt->shown.resumes_after_s = attempt->earlier.ran_s;

    request_update(job->request, &core->cluster);
    int choice = attempt->choice = find_choice(attempt);
    if (choice < 0)
        return;
    if (attempt->earlier.ran_s > 0) {
        struct estimates *whole = estimate_whole(core->config.cost, job, now);
        attempt->earlier.work_s = estimate_work_s(job, whole, &attempt->earlier, (size_t)choice);
        free(whole);
    }
    attempt->earlier.work_on = estimate_place(job, (size_t)choice);
}

struct core_saved attempt_saved(const struct attempt *attempt, double run_s)
{
    struct core_saved saved = attempt->earlier;
    saved.ran_s += run_s;
    saved.work_s += run_s;
    return saved;
}

bool core_task_saved(struct core *core, uint64_t attempt, uint32_t task, double run_s)
{
    struct attempt *known = attempts_find(&core->attempts, attempt);
    if (!known || !ranges_contain(&known->remaining, task) || !known->job->checkpoints ||
        !isfinite(run_s) || run_s <= known->shown.saved_s)
        return false;
    known->shown.saved_s = run_s;
    return true;
}

static bool is_assessed(const struct attempt *attempt, double now)
{
    if (!attempt->left || attempt->left->count != attempt->job->request->choices.count)
        return false;
    double ran_s = attempt->assessed_at - attempt->shown.started_at + attempt->earlier.ran_s;
    double left_s = attempt->left->items[attempt->choice].order_s;
    return now - attempt->assessed_at <= assessment_share * fmin(ran_s, left_s);
}

/* Progress says what is left where it runs, and the cost model how other devices compare. */
static void scale_to_pace(const struct core *core, struct attempt *attempt, double now)
{
    struct estimates *left = attempt->left;
    double scale =
        attempt_time_left(attempt, core->config.cost, now) / left->items[attempt->choice].order_s;
    for (size_t i = 0; i < left->count && scale > 0; i++) {
        left->items[i].likely_s *= scale;
        left->items[i].order_s *= scale;
        left->items[i].p90_s *= scale;
    }
}

const struct estimates *attempt_assess(struct core *core, struct attempt *attempt, double now)
{
    struct job *job = attempt->job;
    if (job->gang || attempt->shown.stopping || attempt->remaining.tasks == 0 ||
        attempt->choice < 0)
        return NULL;
    request_update(job->request, &core->cluster);
    if (!is_assessed(attempt, now)) {
        struct core_saved saved = attempt_saved(attempt, now - attempt->shown.started_at);
        free(attempt->left);
        attempt->left = estimate_whole(core->config.cost, job, now);
        attempt->assessed_at = now;
        estimate_deduct(job, attempt->left, &saved);
        if (cost_pace_is_known(&attempt->pace))
            scale_to_pace(core, attempt, now);
    }
    return attempt->left;
}

double attempt_left_s(const struct attempt *attempt, size_t choice, double now)
{
    const struct cost_estimate *left = attempt->left->items;
    return left[choice].order_s *
           (1 - (now - attempt->assessed_at) / left[attempt->choice].order_s);
}

double attempt_move_s(const struct core *core, const struct attempt *attempt)
{
    return overheads_move_s(&core->overheads, &attempt->job->signature, core->config.move_cost_s);
}

bool attempt_has_settled(struct core *core, const struct attempt *attempt, double now)
{
    double settling_s = fmax(settling_moves * attempt_move_s(core, attempt), least_settling_s);
    double settled_at = attempt->shown.started_at + settling_s;
    double pause_s = fmax(settling_s, assessment_share * (now - attempt->shown.started_at));
    core->wake_at = fmin(core->wake_at, settled_at > now ? settled_at : now + pause_s);
    return settled_at <= now;
}
