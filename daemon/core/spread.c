#include "daemon/core/spread.h"

#include "common/macros.h"
#include "daemon/core/state.h"

enum {
    LONGEST_RANGE = 4096
};

/* Of range_s. A shorter range would take longer to hand out than to run. */
static const double least_range_share = 0.02;

static const double look_every_s = 0.1;
static const double quiet_start_s = 0.7; /* Results come in batches, so early silence is usual. */

/* A copy must look this much better, since estimates err and its work may be wasted. */
static const double copy_advantage = 2;
static const double least_gain_s = 0.25;

/* In tasks a second, if the job had every slot that suits it. */
static double total_speed(const struct job *job, const struct cost_estimate *estimates)
{
    const struct pool *counted = NULL;
    double speed = 0;
    for (size_t i = 0; i < job->request->choices.count; i++) {
        const struct choice *choice = &job->request->choices.items[i];
        const struct demand *demand = &choice->demand;
        if (!choice->possible || demand->pool == counted || !cost_is_known(&estimates[i]))
            continue;
        counted = demand->pool;
        speed += demand_slots(demand) / estimates[i].likely_s;
    }
    return speed;
}

uint32_t spread_range_length(const struct job *job, const struct cost_estimate *estimates,
                             size_t choice, uint32_t tasks)
{
    if (tasks == 1 || !cost_is_known(&estimates[choice]))
        return 1;

    /* No range outlasts the time that all the slots need for the rest. So ranges shrink towards
     * the end, each slot's by its own speed, and all finish together. */
    double task_s = estimates[choice].likely_s;
    double share = tasks / (task_s * total_speed(job, estimates));
    double length = fmin(job->range_s / task_s, ceil(share - 1e-9));
    if (job->repeatable)
        length = fmax(length, least_range_share * job->range_s / task_s);
    return (uint32_t)fmin(fmax(round(length), 1), TG_MIN(tasks, (uint32_t)LONGEST_RANGE));
}

void spread_watch(struct core *core, const struct attempt *attempt)
{
    if (attempt->job && attempt->job->repeatable)
        TG_PUSH(&core->stragglers.watched, attempt->shown.id);
}

static void stop_loser(struct core *core, struct attempt *attempt)
{
    attempt->shown.stopping = true;
    attempt->shown.outrun = true;
    decisions_add(&core->decisions,
                  (struct core_decision){.kind = CORE_STOP_ATTEMPT, .attempt = &attempt->shown},
                  "outrun");
}

static bool ends_task(enum core_outcome outcome)
{
    return outcome == CORE_TASK_SUCCEEDED || outcome == CORE_TASK_FAILED;
}

void spread_note_result(struct core *core, struct attempt *attempt,
                        const struct core_result *result, double now)
{
    attempt->heard_at = now;
    if (attempt->copied_tasks > 0)
        core->stragglers.next_look_at = now;
    struct attempt *late =
        attempt->copy_of ? attempts_find(&core->attempts, attempt->copy_of) : NULL;
    struct core_range task = {result->task, 1};
    if (!late || attempt->shown.stopping || !ends_task(result->outcome) ||
        task.first - attempt->shown.range.first >= attempt->shown.range.count ||
        ranges_take(&late->remaining, task).count == 0)
        return;
    ranges_add(&attempt->remaining, task);
    if (late->remaining.tasks == 0)
        stop_loser(core, late);
}

/* The tasks of the set that are in the range. */
static uint32_t count_within(const struct ranges *set, struct core_range range)
{
    uint32_t count = 0;
    TG_FOREACH (part, set) {
        uint32_t first = TG_MAX(part->first, range.first);
        uint32_t end = TG_MIN(range_end(*part), range_end(range));
        count += end > first ? end - first : 0;
    }
    return count;
}

/* A copy that won its last task is about to end by itself, and keeps its worker warm. */
static bool has_lost(const struct core *core, const struct attempt *copy, double now)
{
    const struct attempt *late = attempts_find(&core->attempts, copy->copy_of);
    bool won_lately = copy->tallies[COST_END_DONE].tasks > 0 && now - copy->heard_at < look_every_s;
    return !won_lately && (!late || count_within(&late->remaining, copy->shown.range) == 0);
}

/* How long the attempt needs for its next `tasks`: as predicted, or as it has gone so far. */
static double time_for(const struct attempt *attempt, uint32_t tasks, double now)
{
    double elapsed_s = now - attempt->shown.started_at;
    double silence_s = now - fmax(attempt->heard_at, attempt->shown.started_at);
    double predicted_s = fmax(tasks * attempt->shown.predicted_s - silence_s, 0);
    if (elapsed_s < quiet_start_s + fmax(attempt->shown.estimate.setup_s, 0))
        return predicted_s;
    uint32_t ended =
        attempt->tallies[COST_END_DONE].tasks + attempt->tallies[COST_END_FAILED].tasks;
    return fmax(predicted_s, fmax(tasks * elapsed_s / (ended + 1), silence_s));
}

/* The free choice that has proved quickest, or -1. Sets what the outlook avoids for it: beside the
 * late attempt, the same kind of device would be as late. */
static int choose_for_copy(struct outlook *outlook, const struct attempt *late)
{
    const struct cost_estimate *estimates = outlook->estimates;
    int best = -1;
    for (int i = 0; i < (int)outlook->job->request->choices.count; i++) {
        struct outlook tried = *outlook;
        bool is_alike = outlook->job->request->choices.items[i].demand.pool == late->pool;
        tried.avoid = is_alike ? late->bookings->node : NULL;
        if (cost_is_known(&estimates[i]) && estimates[i].device_runs > 0 &&
            (best < 0 || estimates[i].likely_s < estimates[best].likely_s) &&
            outlook_obstacle(&tried, (size_t)i) == OBSTACLE_NONE) {
            best = i;
            *outlook = tried;
        }
    }
    return best;
}

/* Returns whether it started one. */
static bool copy_if_late(struct core *core, struct attempt *late, double now)
{
    struct job *job = late->job;
    struct core_range uncopied = late->shown.range;
    uncopied.count -= late->copied_tasks;
    uint32_t tasks = count_within(&late->remaining, uncopied);
    double left_s = time_for(late, tasks, now);
    if (tasks == 0 || left_s < least_gain_s)
        return false;

    request_update(job->request, &core->cluster);
    struct estimates *estimates = estimate_afresh(core->config.cost, job, now);
    struct outlook outlook = outlook_of(&core->cluster, &core->holds, job, estimates, now);
    int choice = choose_for_copy(&outlook, late);
    const struct cost_estimate *estimate = choice < 0 ? NULL : &estimates->items[choice];
    bool pays =
        estimate &&
        copy_advantage * (estimate->setup_s + tasks * estimate->likely_s) + least_gain_s < left_s;
    if (pays) {
        uint32_t length = spread_range_length(job, estimates->items, (size_t)choice, tasks);
        late->copied_tasks += length;
        outlook.copy_of = late->shown.id;
        outlook.copied = (struct core_range){range_end(uncopied) - length, length};
        schedule_start(core, &outlook, (size_t)choice);
    }
    free(estimates);
    return pays;
}

/* A queued job with a priority may be counting on the room. */
static bool may_copy(const struct core *core, const struct job *job)
{
    return job->seat.tasks == 0 && !job->held && !job_is_full(job) && !job->no_rerun &&
           core->queue.prioritised == 0;
}

static void look_at(struct core *core, struct attempt *attempt, double now)
{
    if (attempt->copy_of && has_lost(core, attempt, now))
        stop_loser(core, attempt);
    for (bool copied = may_copy(core, attempt->job); copied;)
        copied = copy_if_late(core, attempt, now);
}

void spread_tend(struct core *core, double now)
{
    struct stragglers *stragglers = &core->stragglers;
    if (now >= stragglers->next_look_at) {
        stragglers->next_look_at = now + look_every_s;
        size_t kept = 0;
        for (size_t i = 0; i < stragglers->watched.count; i++) { /* Copies join as it goes. */
            struct attempt *attempt = attempts_find(&core->attempts, stragglers->watched.items[i]);
            if (!attempt || attempt->shown.stopping)
                continue;
            stragglers->watched.items[kept++] = attempt->shown.id;
            look_at(core, attempt, now);
        }
        stragglers->watched.count = kept;
    }
    if (stragglers->watched.count > 0)
        core->wake_at = fmin(core->wake_at, stragglers->next_look_at);
}
