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
#include "daemon/core/forecast.h"
#include "daemon/core/gang.h"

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

const struct hold *guard_find_hold(const struct core *core, uint64_t job)
{
    TG_FOREACH (hold, &core->holds)
        if ((*hold)->job == job)
            return *hold;
    return NULL;
}

/* Holds for fair share yield to the others, so the guard looks through them. */
static const struct hold *hold_on(const struct holds *holds, const struct pool *pool)
{
    TG_FOREACH (hold, holds)
        if ((*hold)->demand.pool == pool && !(*hold)->is_for_share)
            return *hold;
    return NULL;
}

static size_t count_own_holds(const struct holds *holds)
{
    size_t count = 0;
    while (count < holds->count && !holds->items[count]->is_for_share)
        count++;
    return count;
}

bool guard_holds_pool(const struct core *core, const struct pool *pool)
{
    TG_FOREACH (hold, &core->holds)
        if ((*hold)->demand.pool == pool)
            return true;
    return false;
}

static void drop_hold(struct core *core, size_t index)
{
    free(core->holds.items[index]);
    TG_REMOVE(&core->holds, index);
    core->cluster.version++;
}

/* A gang has several, side by side. */
static void drop_holds_of(struct core *core, uint64_t job)
{
    for (size_t i = core->holds.count; i-- > 0;)
        if (core->holds.items[i]->job == job)
            drop_hold(core, i);
}

void guard_drop_all(struct core *core)
{
    accounts_stop_keeping(&core->accounts);
    while (core->holds.count)
        drop_hold(core, core->holds.count - 1);
}

void guard_drop_node(struct core *core, const struct node *node)
{
    for (size_t i = core->holds.count; i-- > 0;)
        if (i < core->holds.count && core->holds.items[i]->node == node)
            drop_holds_of(core, core->holds.items[i]->job);
}

void guard_note_start(struct core *core, const struct job *job, const struct search *search)
{
    for (size_t i = core->holds.count; i-- > 0;) {
        struct hold *hold = core->holds.items[i];
        if (hold->job == job->id)
            drop_hold(core, i);
        else if (hold->demand.pool == search->demand->pool && search->latest_end > hold->until)
            hold->spare_milli -= TG_MIN(hold->spare_milli, search->demand->milli);
    }
}

static struct outlook outlook_for(struct core *core, struct job *job, double now)
{
    request_update(job->request, &core->cluster);
    return outlook_of(&core->cluster, &core->holds, job,
                      estimate_current(core->config.cost, job, now), now);
}

static bool still_serves(const struct hold *hold, const struct outlook *outlook)
{
    if (outlook->job->gang)
        return gang_fits_held_room(outlook, hold->choice, HORIZON_EMPTY);
    struct search search = outlook_search(outlook, hold->choice);
    search.horizon = HORIZON_EMPTY;
    search.hold_count = 0;
    return hold->node ? place_parts_on(&search, hold->node) > 0
                      : place_exists(outlook->cluster, &search);
}

/* A hold for fair share gives way to priority, and to one that the guard makes for its job. */
static bool has_lapsed(struct core *core, const struct hold *hold, const struct job *job,
                       double now)
{
    if (!hold->is_for_share)
        return false;
    queue_raise_bars(&core->queue, &core->cluster);
    return guard_is_overdue(core, job, now) ||
           queue_is_barred(&core->queue, job, hold->demand.pool);
}

/* Starts the hold's job, or drops a hold that is of no more use, or returns false. */
static bool resolve_hold(struct core *core, size_t index, double now)
{
    const struct hold *hold = core->holds.items[index];
    if (index > 0 && core->holds.items[index - 1]->job == hold->job)
        return false;
    struct job *job = jobs_find(&core->jobs, hold->job);
    if (job && job->seat.tasks > 0 && !has_lapsed(core, hold, job, now)) {
        struct outlook outlook = outlook_for(core, job, now);
        outlook.hold_count = index;
        enum obstacle obstacle = outlook_obstacle(&outlook, hold->choice);
        if (obstacle == OBSTACLE_NONE ||
            (job->gang && gang_fits_held_room(&outlook, hold->choice, HORIZON_NOW))) {
            schedule_start(core, &outlook, hold->choice);
            return true;
        }
        if (obstacle != OBSTACLE_LIMIT && still_serves(hold, &outlook)) {
            job_keep_headroom(job, &job->request->choices.items[hold->choice]);
            return false;
        }
    }
    drop_holds_of(core, hold->job);
    return true;
}

static void add_hold(struct core *core, const struct outlook *outlook, size_t choice,
                     const struct forecast *forecast)
{
    job_keep_headroom(outlook->job, &outlook->job->request->choices.items[choice]);
    if (outlook->job->gang) {
        gang_hold(core, outlook, choice);
        return;
    }
    const struct demand *demand = &outlook->job->request->choices.items[choice].demand;

    /* Spare capacity is counted over the whole pool, which is right only if any of it would do. */
    bool needs_only_capacity = !demand_is_choosy(demand) && !demand->part.memory_bytes &&
                               (demand->pool->is_cpu || !demand->part.cpu_milli);
    struct hold *hold = TG_NEW(struct hold);
    *hold = (struct hold){
        .job = outlook->job->id,
        .choice = choice,
        .shape = *demand->shape,
        .demand = *demand,
        .node = forecast->node,
        .until = isfinite(forecast->at) ? forecast->at : outlook->now,
        .can_evict = true,
        .first_attempt = core->attempts.next_id,
        .spare_milli = needs_only_capacity ? forecast->spare_milli : 0,
    };
    hold->demand.shape = &hold->shape;
    TG_PUSH(&core->holds, hold);
    core->cluster.version++;
}

/* Where an overdue job is expected to end first. */
struct prospect {
    int choice; /* -1 if it has nowhere to go */
    bool can_start;
    struct forecast forecast;
};

static struct forecast forecast_for(const struct outlook *outlook, size_t choice)
{
    struct search search = outlook_search(outlook, choice);
    const struct demand *demand = search.demand;
    const struct hold *ahead = hold_on(outlook->holds, demand->pool);
    if (!ahead)
        return forecast_room(outlook->cluster, &search, outlook->now);

    /* It would get no hold here, so the time is all that matters. */
    uint64_t spare_milli;
    uint64_t both_milli = (uint64_t)ahead->demand.milli + demand->milli;
    return (struct forecast){
        .at = pool_free_at(demand->pool, both_milli, outlook->now, &spare_milli)};
}

static struct prospect best_prospect(const struct outlook *outlook)
{
    struct prospect best = {.choice = -1};
    double best_end = INFINITY;
    for (size_t i = 0; i < outlook->job->request->choices.count; i++) {
        enum obstacle obstacle = outlook_obstacle(outlook, i);
        if (obstacle >= OBSTACLE_LIMIT)
            continue;
        struct prospect prospect = {(int)i, obstacle == OBSTACLE_NONE, {.at = outlook->now}};
        if (!prospect.can_start)
            prospect.forecast = forecast_for(outlook, i);
        double end = prospect.forecast.at + outlook->estimates[i].order_s;
        if (best.choice < 0 || end < best_end) {
            best = prospect;
            best_end = end;
        }
    }
    return best;
}

bool guard_hold_for_share(struct core *core, struct job *job, double now)
{
    struct outlook outlook = outlook_for(core, job, now);
    struct prospect prospect = best_prospect(&outlook);
    if (prospect.choice < 0 || prospect.can_start || guard_is_overdue(core, job, now) ||
        isinf(prospect.forecast.at))
        return false;
    const struct pool *pool = job->request->choices.items[prospect.choice].demand.pool;
    if (pool->milli[HORIZON_NOW] == 0 || guard_holds_pool(core, pool) ||
        queue_is_barred(&core->queue, job, pool))
        return false;

    /* To follow their own work on a node would not bring the user nearer to their share. */
    struct search search = outlook_search(&outlook, prospect.choice);
    search.counts_on_others = true;
    struct forecast gain = forecast_room(&core->cluster, &search, now);
    size_t first = core->holds.count;
    add_hold(core, &outlook, prospect.choice, isfinite(gain.at) ? &gain : &prospect.forecast);
    for (size_t i = first; i < core->holds.count; i++)
        core->holds.items[i]->is_for_share = true;
    return true;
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
    struct outlook outlook = outlook_for(core, job, now);
    outlook.hold_count = count_own_holds(&core->holds);
    struct prospect prospect = best_prospect(&outlook);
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
    while (core->holds.count > outlook.hold_count)
        drop_hold(core, core->holds.count - 1);
    add_hold(core, &outlook, prospect.choice, &prospect.forecast);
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
    accounts_stop_keeping(&core->accounts);
    for (size_t index = 0; index < core->holds.count;)
        index += !resolve_hold(core, index, now);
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
