/* The guard against starvation. Jobs that have waited past the bound go before the policy is asked,
 * oldest first, each on the pool where it is expected to end first. If it has no room there, room
 * is held for it as it comes free. A pool has one hold at a time, and a hold yields only to older
 * ones.
 *
 * Estimates only choose the place. What may slip into held room is decided by time limits, against
 * a time that is fixed when the hold is made, so no error in them can put the start off for ever.
 *
 * A backlog that is long enough is all overdue, and would turn fair share into order of arrival. So
 * a user who is ahead of their share is served once in each bound, and no more.
 */
#include "daemon/core/state.h"

#include "common/macros.h"
#include "daemon/core/fair.h"
#include "daemon/core/hold.h"

/* In one pass. */
enum {
    MOST_STARTS = 64,
    MOST_REFUSALS = 64, /* after that, jobs that are in line behind a hold are passed over */
};

static const struct heap_order by_age = {job_has_waited_longer,
                                         offsetof(struct job, seat.walk_slot)};

static bool stands_aside(const struct core *core)
{
    return core->config.policy->starves_nobody && !core->config.guards_every_policy;
}

/* No policy can keep a gang's place, since it sees only rank 0's class. */
static double overdue_at(const struct core *core, const struct job *job)
{
    return stands_aside(core) && !job->gang ? INFINITY
                                            : job->seat.waiting_since + core->config.wait_bound_s;
}

bool guard_is_overdue(const struct core *core, const struct job *job, double now)
{
    return job->seat.tasks > 0 && overdue_at(core, job) <= now;
}

/* An option that could use a held pool is in line behind that hold, and left to the policy until
 * then. Otherwise a backlog would take every pool in order of age, slow ones included. */
static bool is_worth_a_look(const struct core *core, struct request *rough, size_t refusals)
{
    uint32_t possible = 0; /* a bit for each option */
    uint32_t in_line = 0;
    request_update(rough, &core->cluster);
    TG_FOREACH (choice, &rough->choices) {
        uint32_t bit = choice->possible ? 1U << choice->option : 0;
        possible |= bit;
        in_line |= hold_on(&core->holds, choice->demand.pool) ? bit : 0;
    }
    return refusals < MOST_REFUSALS ? possible != in_line : possible && !in_line;
}

/* A job that only a limit stops gets the next of it that comes free. */
static bool wait_under_limit(const struct outlook *outlook)
{
    const struct request *request = outlook->job->request;
    for (size_t i = 0; i < request->choices.count; i++) {
        if (outlook_obstacle(outlook, i) == OBSTACLE_LIMIT &&
            !job_blocker(outlook->job, &request->choices.items[i]).is_for_good) {
            job_keep_headroom(outlook->job, &request->choices.items[i]);
            return true;
        }
    }
    return false;
}

/* Returns true if the job is no longer the oldest of its lane. */
static bool serve(struct core *core, struct job *job, double now)
{
    struct outlook outlook = core_outlook(core, job, now);
    outlook.hold_count = hold_count_overdue(&core->holds);
    struct prospect prospect = hold_best_prospect(&outlook);
    if (prospect.choice < 0 && wait_under_limit(&outlook))
        return false;
    if (prospect.choice < 0) {
        /* It waits for a node rather than for its turn, and must not hide the jobs behind it. */
        job->seat.waiting_since = now;
        job_settle(core, job, now);
        return overdue_at(core, job) > now;
    }
    if (!prospect.can_start &&
        hold_on(&core->holds, job->request->choices.items[prospect.choice].demand.pool))
        return false;

    if (fair_is_ahead(core, job))
        job->request->account->favoured_at = now;
    if (prospect.can_start) {
        schedule_start(core, &outlook, prospect.choice);
        return true;
    }
    hold_drop_shares(core);
    hold_add(core, &outlook, prospect.choice, &prospect.forecast);
    return false;
}

static bool must_leave_to_share(struct core *core, const struct job *job, double now)
{
    double next_favour_at = job->request->account->favoured_at + core->config.wait_bound_s;
    if (next_favour_at <= now || !fair_is_ahead(core, job))
        return false;
    core->wake_at = fmin(core->wake_at, next_favour_at);
    return true;
}

static void watch_lane(struct core *core, const struct lane *lane, struct heap *overdue, double now)
{
    struct job *oldest = heap_first(&lane->by_age);
    core->queue.oldest_since = fmin(core->queue.oldest_since, oldest->seat.waiting_since);
    if (overdue_at(core, oldest) <= now)
        heap_push(overdue, oldest, by_age);
    else
        core->wake_at = fmin(core->wake_at, overdue_at(core, oldest));
}

/* The heap has the oldest job of each lane. Returns false if it stopped early. */
static bool serve_overdue(struct core *core, struct heap *overdue, double now)
{
    size_t starts = 0;
    size_t refusals = 0;
    fair_survey_pools(core, now);
    while (overdue->count && starts < MOST_STARTS) {
        struct job *job = heap_first(overdue);
        struct request *rough = job->request->rough;
        heap_remove(overdue, job, by_age);
        if (!is_worth_a_look(core, rough, refusals) || guard_find_hold(core, job->id) ||
            must_leave_to_share(core, job, now))
            continue;
        if (!serve(core, job, now)) {
            refusals++;
            continue;
        }
        starts++;
        fair_survey_pools(core, now);
        if (rough->lane)
            watch_lane(core, rough->lane, overdue, now);
    }
    return starts < MOST_STARTS;
}

bool guard_run(struct core *core, double now)
{
    hold_resolve_all(core, now);
    if (stands_aside(core) && core->jobs.gang_count == 0)
        return true;

    double first_overdue_at = core->queue.oldest_since + core->config.wait_bound_s;
    if (first_overdue_at > now) {
        core->wake_at = fmin(core->wake_at, first_overdue_at);
        return true;
    }
    struct heap overdue = {0};
    core->queue.oldest_since = now;
    TG_FOREACH (lane, &core->queue.lanes)
        watch_lane(core, *lane, &overdue, now);
    bool finished = serve_overdue(core, &overdue, now);
    TG_ARRAY_FREE(&overdue);
    return finished;
}
