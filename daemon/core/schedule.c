/* A pass: timers, then the guard, then the policy's moves one at a time. */
#include "daemon/core/state.h"

#include <assert.h>

#include "common/macros.h"
#include "daemon/core/fair.h"
#include "daemon/core/gang.h"
#include "daemon/core/reloads.h"

/* What one pass may do. */
struct allowance {
    size_t work;       /* in jobs looked at */
    size_t start_cost; /* in the same unit */
    size_t refreshes;  /* of queued jobs' estimates */
    size_t window;     /* the policy's own, if that is less */
};

static const struct allowance simulated = {4096, 16, 512, SIZE_MAX};

/* Clients wait while a live core's pass runs, and its last move may double the work. */
static const struct allowance live = {512, 16, 64, SIZE_MAX};

/* Once some passes in a row have run out of work, room is idle for want of decisions. Then more of
 * them, with a commit for many, are worth more than better ones. */
static const struct allowance hurried = {12288, 160, 64, 8};

enum {
    PASSES_BEFORE_HURRY = 24
};

static const struct allowance *allowance_of(const struct core *core)
{
    if (!core->config.is_live)
        return &simulated;
    return core->unfinished_passes < PASSES_BEFORE_HURRY ? &live : &hurried;
}

void schedule_start(struct core *core, const struct outlook *outlook, size_t choice)
{
    struct job *job = outlook->job;
    if (job->gang) {
        gang_start(core, outlook, choice);
        return;
    }
    double now = outlook->now;
    struct search search = outlook_search(outlook, choice);
    struct placement placement = {0};
    uint64_t design = reloads_design_in_place(outlook, choice);
    place(&core->cluster, &search, design ? design : job->warm, &placement);

    /* The outlook's estimates may be stale or rough, and these are stored and shown. */
    struct estimates *estimates = estimate_afresh(core->config.cost, job, now);
    struct cost_estimate estimate = estimates->items[choice];
    struct core_grounds *grounds = core->config.explains_starts && !outlook->copy_of
                                       ? why_grounds(core, job, estimates, choice, now)
                                       : NULL;
    uint32_t length = spread_range_length(job, estimates->items, choice, job->seat.tasks);
    free(estimates);
    guard_note_start(core, job, &search);

    struct core_attempt shown = {
        .id = core->attempts.next_id,
        .job = job->id,
        .range = outlook->copy_of ? outlook->copied : job_take_next(&core->jobs, job, length),
        .option = job->request->choices.items[choice].option,
        .started_at = now,
        .predicted_s = estimate_shown_s(&estimate),
        .estimate = estimate,
    };
    shown.hand_back_s = shown.range.count > 1 ? outlook_hand_back_s(job) : 0;
    double task_s = estimate.is_trial ? estimate.likely_s : estimate.order_s;
    double ends_at = now + estimate.setup_s + task_s * shown.range.count;
    struct attempt *attempt =
        attempts_open(&core->attempts, &core->cluster, job, &shown, placement, ends_at);
    attempt->grounds = grounds;
    attempt->copy_of = outlook->copy_of;
    if (!attempt->copy_of)
        ranges_add(&attempt->remaining, shown.range);
    spread_watch(core, attempt);
    attempt_resume(core, attempt, now);
    attempt_announce(attempt, core->config.cost);
    decisions_add(&core->decisions,
                  (struct core_decision){.kind = CORE_START_ATTEMPT, .attempt = &attempt->shown},
                  NULL);

    job->seat.waiting_since = now;
    job_settle(core, job, now);
}

/* The view always has one. */
static const struct policy_move *quickest_legal_move(const struct policy_view *view)
{
    const struct policy_move *quickest = NULL;
    for (const struct policy_move *move = view->moves; move < view->moves + view->move_count;
         move++)
        if (move->legal && (!quickest || move->estimate->order_s < quickest->estimate->order_s))
            quickest = move;
    assert(quickest);
    return quickest;
}

/* NULL to wait. */
static const struct policy_move *ask_policy(struct core *core, const struct policy_view *view)
{
    struct policy *policy = core->config.policy;
    const struct policy_move *move = policy->choose(policy, view);
    if (move && move->legal)
        return move;

    move = quickest_legal_move(view);
    if (core->cluster.live_bookings == 0)
        return move;
    double patience_s = objectives_patience_s(move->estimate->order_s);
    const struct attempt *next_overrun = heap_first(&core->attempts.by_revision);
    core->wake_at = fmin(core->wake_at, fmax(view->now + patience_s, next_overrun->revise_at));
    return NULL;
}

/* Gives users their turns until the policy takes a move. */
static const struct policy_move *next_move(struct core *core, struct view_source *source,
                                           struct turns *turns, size_t *work)
{
    for (;;) {
        source->most_usage = fair_next_turn(core, turns, source->now);
        const struct policy_move *move =
            view_build(&core->view, source) ? ask_policy(core, &core->view.shown) : NULL;
        *work += core->view.work;
        if (move || isinf(source->most_usage))
            return move;
        fair_decline_turn(turns, source->most_usage);
    }
}

/* Returns false if the allowance ran out first. */
static bool dispatch(struct core *core, double now, size_t work)
{
    struct view *view = &core->view;
    struct view_source source = core_view_source(core, now);
    const struct allowance *allowance = allowance_of(core);
    source.window = TG_MIN(source.window, allowance->window);
    struct turns turns = {0};
    do {
        const struct policy_move *move = next_move(core, &source, &turns, &work);
        if (!move)
            return true;
        move = reloads_reconsider(view, &source, core->config.policy, move);
        struct pick pick = view->picks.items[move - view->shown.moves];
        struct outlook outlook =
            outlook_of(&core->cluster, &core->holds, pick.job, estimate_kept(pick.job), now);

        /* The job may have had a hold, which is now the next overdue job's to take. */
        bool frees_hold = guard_find_hold(core, pick.job->id) != NULL;
        schedule_start(core, &outlook, pick.choice);
        if (frees_hold)
            return false;
        work += allowance->start_cost;
    } while (work < allowance->work);
    return false;
}

static void serve_queue(struct core *core, double now)
{
    struct ranking ranking = core_ranking(core, now);
    size_t most = allowance_of(core)->refreshes;
    size_t work = queue_refresh(&core->queue, core->config.refresh_jobs, most, &ranking);
    work += attempts_revise(&core->attempts, &core->cluster, core->config.cost, now);
    core->objectives.review_at = INFINITY;
    bool finished = guard_run(core, now);
    if (finished && core->due.count > 0)
        deadlines_run(core, now);
    finished = finished && dispatch(core, now, work);
    core->unfinished_passes = finished ? 0 : core->unfinished_passes + 1;
    core->wake_at = finished ? fmin(core->wake_at, core->objectives.review_at) : now;
}

static void run_pass(struct core *core, double now)
{
    core->wake_at = INFINITY;
    nodes_lose_silent(core, now);
    reservations_expire(core, now);
    quarantines_expire(core, now);
    for (struct job *job = jobs_ripen(&core->jobs, now); job; job = jobs_ripen(&core->jobs, now))
        job_settle(core, job, now);
    clearances_finish(core, now);
    if (core->queue.jobs.count > 0)
        serve_queue(core, now);
    else
        guard_drop_all(core);
    if (core->wake_at <= now)
        return;
    elastic_tend(core, now);
    if (core->attempts.movable) {
        preempt_run(core, now);
        migrate_run(core, now);
    }
}

void core_schedule(struct core *core, double now)
{
    run_pass(core, now);
    if (core->wake_at > now)
        spread_tend(core, now);
}
