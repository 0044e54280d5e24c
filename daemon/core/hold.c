#include "daemon/core/hold.h"

#include "common/macros.h"
#include "daemon/core/gang.h"

const struct hold *guard_find_hold(const struct core *core, uint64_t job)
{
    TG_FOREACH (hold, &core->holds)
        if ((*hold)->job == job)
            return *hold;
    return NULL;
}

const struct hold *hold_on(const struct holds *holds, const struct pool *pool)
{
    TG_FOREACH (hold, holds)
        if ((*hold)->demand.pool == pool && !(*hold)->is_for_share)
            return *hold;
    return NULL;
}

size_t hold_count_overdue(const struct holds *holds)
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
        struct outlook outlook = core_outlook(core, job, now);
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

void hold_resolve_all(struct core *core, double now)
{
    accounts_stop_keeping(&core->accounts);
    for (size_t index = 0; index < core->holds.count;)
        index += !resolve_hold(core, index, now);
}

void hold_drop_shares(struct core *core)
{
    while (core->holds.count > hold_count_overdue(&core->holds))
        drop_hold(core, core->holds.count - 1);
}

void hold_add(struct core *core, const struct outlook *outlook, size_t choice,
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

struct prospect hold_best_prospect(const struct outlook *outlook)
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
    struct outlook outlook = core_outlook(core, job, now);
    struct prospect prospect = hold_best_prospect(&outlook);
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
    hold_add(core, &outlook, prospect.choice, isfinite(gain.at) ? &gain : &prospect.forecast);
    for (size_t i = first; i < core->holds.count; i++)
        core->holds.items[i]->is_for_share = true;
    return true;
}
