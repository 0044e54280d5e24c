#include "daemon/core/clearance.h"

#include "daemon/core/state.h"

enum {
    MOST_TRIED = 512 /* attempts, for one job */
};

static void suppose(struct core *core, const struct attempt *attempt, bool gone)
{
    for (size_t i = 0; i < attempt->shown.share_count; i++)
        cluster_suppose(&core->cluster, &attempt->bookings[i], gone);
}

static uint64_t milli_held(const struct attempt *attempt, const struct pool *pool)
{
    uint64_t milli = 0;
    TG_FOREACH (share, &attempt->placement.shares)
        milli += pool->is_cpu ? share->cpu_milli
                              : (attempt->pool == pool) * share->device_count * share->device_milli;
    return milli;
}

static bool is_in_the_way(const struct attempt *attempt, const struct demand *demand)
{
    bool needs_host = demand->part.cpu_milli || demand->part.memory_bytes;
    if (attempt->pool != demand->pool && !needs_host)
        return false;
    for (size_t i = 0; i < attempt->shown.share_count; i++) {
        const struct node *node = attempt->bookings[i].node;
        if (node_takes_work(node) && node_member(node, demand->pool) &&
            demand_accepts(demand, node))
            return true;
    }
    return false;
}

/* Those that are leaving anyway come first. Returns false if all together hold too little. */
static bool list_in_the_way(const struct core *core, const struct demand *demand,
                            const struct victims *victims, struct victims *list)
{
    for (struct attempt *each = core->attempts.leaving; each; each = each->next_movable)
        if (list->count < MOST_TRIED && !each->shown.superseded && is_in_the_way(each, demand))
            TG_PUSH(list, each);
    TG_FOREACH (victim, victims)
        if (list->count < MOST_TRIED && is_in_the_way(*victim, demand))
            TG_PUSH(list, *victim);

    uint64_t milli = demand->pool->milli[HORIZON_NOW];
    TG_FOREACH (each, list)
        milli += milli_held(*each, demand->pool);
    return list->count > 0 && milli >= demand->milli;
}

/* Supposes them gone, one by one, until there is a place, and then brings back those that were not
 * needed after all. The list keeps those that are still supposed gone. */
static bool narrow_down(struct core *core, const struct search *search, struct victims *list)
{
    size_t gone = 0;
    bool fits = false;
    while (!fits && gone < list->count) {
        suppose(core, list->items[gone++], true);
        fits = place_exists(&core->cluster, search);
    }
    list->count = gone;
    for (size_t i = gone - 1; fits && i-- > 0;) {
        suppose(core, list->items[i], false);
        if (place_exists(&core->cluster, search))
            TG_REMOVE(list, i);
        else
            suppose(core, list->items[i], true);
    }
    return fits;
}

static struct clearance *add(struct core *core, const struct outlook *outlook, size_t choice)
{
    struct clearance clearance = {.job = outlook->job->id, .choice = choice};
    struct search search = outlook_search(outlook, choice);
    place(&core->cluster, &search, outlook->job->warm, &clearance.room);
    TG_FOREACH (share, &clearance.room.shares)
        cluster_claim(&core->cluster, share, true);
    TG_PUSH(&core->clearances, clearance);
    return &core->clearances.items[core->clearances.count - 1];
}

static void await(struct core *core, struct clearance *clearance, struct attempt *attempt,
                  const char *reason, double now)
{
    TG_PUSH(&clearance->awaited, attempt->shown.id);
    attempt_evict(core, attempt, reason, clearance->job, now);
}

bool clearance_make(struct core *core, const struct outlook *outlook, size_t choice,
                    const struct victims *victims, const char *reason)
{
    struct search search = outlook_search(outlook, choice);
    struct victims list = {0};
    struct clearance *clearance = NULL;
    if (list_in_the_way(core, search.demand, victims, &list)) {
        if (narrow_down(core, &search, &list))
            clearance = add(core, outlook, choice);
        TG_FOREACH (victim, &list)
            suppose(core, *victim, false);
    }
    for (size_t i = 0; clearance && i < list.count; i++)
        await(core, clearance, list.items[i], reason, outlook->now);
    TG_ARRAY_FREE(&list);
    return clearance != NULL;
}

void clearance_make_for_move(struct core *core, const struct outlook *outlook, size_t choice,
                             struct attempt *attempt, const char *reason)
{
    await(core, add(core, outlook, choice), attempt, reason, outlook->now);
}

const struct clearance *clearances_find(const struct clearances *clearances, uint64_t job,
                                        size_t choice)
{
    TG_FOREACH (clearance, clearances)
        if (clearance->job == job && clearance->choice == choice)
            return clearance;
    return NULL;
}

size_t clearances_count(const struct clearances *clearances, uint64_t job)
{
    size_t count = 0;
    TG_FOREACH (clearance, clearances)
        count += clearance->job == job;
    return count;
}

static void claim_all(struct core *core, bool claimed)
{
    TG_FOREACH (clearance, &core->clearances)
        TG_FOREACH (share, &clearance->room.shares)
            cluster_claim(&core->cluster, share, claimed);
}

bool clearances_are_in_the_way(struct core *core, const struct search *search)
{
    if (core->clearances.count == 0)
        return false;
    claim_all(core, false);
    bool fits = place_exists(&core->cluster, search);
    claim_all(core, true);
    return fits;
}

static void drop(struct core *core, size_t index)
{
    struct clearance *clearance = &core->clearances.items[index];
    TG_FOREACH (share, &clearance->room.shares)
        cluster_claim(&core->cluster, share, false);
    placement_fini(&clearance->room);
    TG_ARRAY_FREE(&clearance->awaited);
    TG_REMOVE(&core->clearances, index);
}

/* A job that is moving has no task ready until its own attempt has given way. */
static bool is_pending(const struct core *core, const struct clearance *clearance,
                       const struct job *job)
{
    bool is_awaited = false;
    bool is_moving = false;
    TG_FOREACH (id, &clearance->awaited) {
        const struct attempt *attempt = attempts_find(&core->attempts, *id);
        is_awaited |= attempt && !attempt->shown.superseded;
        is_moving |= attempt && attempt->job == job && attempt->remaining.tasks > 0;
    }
    return is_awaited && (is_moving || job->seat.tasks > 0);
}

/* An overdue job's own hold stands in its way here, and the guard starts it instead. */
static void start_if_possible(struct core *core, struct job *job, size_t choice, double now)
{
    struct outlook outlook = core_outlook(core, job, now);
    queue_raise_bars(&core->queue, &core->cluster);
    if (outlook_obstacle(&outlook, choice) == OBSTACLE_NONE &&
        !queue_is_barred(&core->queue, job, job->request->choices.items[choice].demand.pool))
        schedule_start(core, &outlook, choice);
}

void clearances_finish(struct core *core, double now)
{
    for (size_t i = 0; i < core->clearances.count;) {
        const struct clearance *clearance = &core->clearances.items[i];
        struct job *job = jobs_find(&core->jobs, clearance->job);
        if (job && is_pending(core, clearance, job)) {
            i++;
            continue;
        }
        size_t choice = clearance->choice;
        drop(core, i);
        if (job && job->seat.tasks > 0)
            start_if_possible(core, job, choice, now);
    }
}

static bool lies_on(const struct clearance *clearance, uint32_t node)
{
    TG_FOREACH (share, &clearance->room.shares)
        if (share->node == node)
            return true;
    return false;
}

void clearances_drop_node(struct core *core, uint32_t node)
{
    for (size_t i = core->clearances.count; i-- > 0;)
        if (lies_on(&core->clearances.items[i], node))
            drop(core, i);
}

void clearances_drop_all(struct core *core)
{
    while (core->clearances.count)
        drop(core, core->clearances.count - 1);
    TG_ARRAY_FREE(&core->clearances);
}
