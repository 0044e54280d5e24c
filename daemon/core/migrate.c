/* Moves that an attempt makes on its own account: off a node that is going, or to a faster device.
 */
#include "daemon/core/state.h"

enum {
    MOST_LOOKED_AT = 2048, /* the oldest running attempts */
    MOST_MOVES = 16,       /* for gain, in one pass */
};

/* Estimates are rough, so a move must promise to save this share of the time that is left. */
static const double least_gain_share = 0.15;

/* A node with an end time is left this many moves' time before it, or a minute if that is more. */
static const double leaving_moves = 2;
static const double least_leaving_s = 60;

static struct outlook outlook_for(struct core *core, const struct attempt *attempt, double now)
{
    return outlook_of(&core->cluster, &core->holds, attempt->job, attempt->left, now);
}

static bool could_run_elsewhere(struct core *core, const struct attempt *attempt, double now)
{
    struct outlook outlook = outlook_for(core, attempt, now);
    for (size_t i = 0; i < attempt->left->count; i++)
        if (outlook_obstacle(&outlook, i) != OBSTACLE_UNAVAILABLE)
            return true;
    return false;
}

static void leave_if_due(struct core *core, struct attempt *attempt, const struct core_node *node,
                         double now)
{
    bool is_drained = node->draining && !node->keeps_work;
    if ((!is_drained && node->ends_at == 0) || !attempt_assess(core, attempt, now))
        return;
    const struct cost_estimate *left = &attempt->left->items[attempt->choice];
    double longest_s = cost_is_known(left) ? left->p90_s : INFINITY;
    double move_s = attempt_move_s(core, attempt);
    double leave_at = node->ends_at - fmax(leaving_moves * move_s, least_leaving_s);

    if (is_drained && longest_s > move_s && could_run_elsewhere(core, attempt, now))
        attempt_evict(core, attempt, "drain", attempt->job->id, now);
    else if (node->ends_at > 0 && attempt->shown.started_at < leave_at && leave_at <= now &&
             now + longest_s > node->ends_at)
        attempt_evict(core, attempt, "node_ending", attempt->job->id, now);
    else
        core->vacate_at = fmin(
            core->vacate_at, !is_drained && leave_at > now ? leave_at : now + fmax(move_s / 4, 1));
}

/* A gang moves as one. Its demand is for all its members, so it must fit without any node that
 * takes no work. */
static void leave_together_if_due(struct core *core, const struct attempt *attempt, double now)
{
    const struct core_node *node = &attempt->bookings->node->spec;
    struct job *job = attempt->job;
    if (!node->draining || node->keeps_work || attempt->shown.stopping)
        return;
    bool could_move = false;
    request_update(job->request, &core->cluster);
    TG_FOREACH (choice, &job->request->choices)
        could_move |= choice->possible;
    for (struct attempt *each = job->progress->attempts; could_move && each; each = each->next)
        attempt_evict(core, each, "drain", job->id, now);
}

static void vacate(struct core *core, double now)
{
    /* Work may have started on a node with an end time since the last look. */
    if (core->vacated_layout == core->cluster.layout_version && now < core->vacate_at &&
        core->cluster.ending_nodes == 0)
        return;
    core->vacated_layout = core->cluster.layout_version;
    core->vacate_at = INFINITY;

    /* Evicting takes attempts off the list, and several at once for a gang. */
    struct victims movable = {0};
    for (struct attempt *attempt = core->attempts.movable; attempt; attempt = attempt->next_movable)
        TG_PUSH(&movable, attempt);
    TG_FOREACH (each, &movable) {
        struct attempt *attempt = *each;
        if (attempt->job->gang)
            leave_together_if_due(core, attempt, now);
        for (size_t i = 0; i < attempt->shown.share_count && !attempt_is_evicted(attempt); i++)
            leave_if_due(core, attempt, &attempt->bookings[i].node->spec, now);
    }
    TG_ARRAY_FREE(&movable);
}

struct move {
    struct attempt *attempt;
    size_t choice;
    double gain_share; /* of the time that is left, after the cost of the move */
};

static void consider(struct core *core, struct attempt *attempt, struct move *best, double now)
{
    /* A trial is there to be measured, and a job with other tasks waiting would start one of them.
     */
    struct job *job = attempt->job;
    request_update(job->request, &core->cluster);
    if (job->request->choices.count < 2 || job->held || job_tasks(job, CORE_QUEUED) > 0 ||
        attempt->shown.estimate.is_trial || !attempt_has_settled(core, attempt, now) ||
        !request_has_room(job->request, &core->cluster) || !attempt_assess(core, attempt, now))
        return;

    struct outlook outlook = outlook_for(core, attempt, now);
    double stay_s = attempt_left_s(attempt, (size_t)attempt->choice, now);
    double move_s = attempt_move_s(core, attempt);
    for (size_t i = 0; i < attempt->left->count; i++) {
        double gain_s = stay_s - attempt_left_s(attempt, i, now) - move_s;
        if (gain_s / stay_s > best->gain_share && outlook_obstacle(&outlook, i) == OBSTACLE_NONE &&
            objectives_allow_move(&core->objectives, &attempt->left->items[attempt->choice],
                                  &attempt->left->items[i], stay_s, stay_s - gain_s))
            *best = (struct move){attempt, i, gain_s / stay_s};
    }
}

static bool make_best_move(struct core *core, double now)
{
    struct move best = {.gain_share = least_gain_share};
    struct attempt *attempt = core->attempts.movable;
    for (size_t i = 0; attempt && i < MOST_LOOKED_AT; i++, attempt = attempt->next_movable)
        consider(core, attempt, &best, now);
    if (!best.attempt)
        return false;
    struct outlook outlook = outlook_for(core, best.attempt, now);
    clearance_make_for_move(core, &outlook, best.choice, best.attempt, "faster_device");
    return true;
}

void migrate_run(struct core *core, double now)
{
    vacate(core, now);
    core->wake_at = fmin(core->wake_at, core->vacate_at);
    size_t moves = 0;
    while (moves < MOST_MOVES && make_best_move(core, now))
        moves++;
    if (moves == MOST_MOVES)
        core->wake_at = now;
}
