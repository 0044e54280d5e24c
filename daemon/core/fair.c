#include "daemon/core/fair.h"

#include "common/macros.h"

/* In one pass. */
enum {
    MOST_DECLINED = 8, /* after that, it is everybody's turn */
    MOST_HOLDS_TRIED = 4,
};

static const double least_horizon_s = 0.001;
static const double longest_horizon = 0.025; /* of the half-life */

bool fair_applies(const struct core *core)
{
    return core->config.share_half_life_s > 0 && core->accounts.users.count > 1 &&
           core->queue.lanes.count > 1;
}

double fair_ceiling(const struct core *core, double least)
{
    return least * (1 + core->config.share_tolerance);
}

static uint64_t capacity_of(const struct cluster *cluster, const char *resource)
{
    return strcmp(resource, CORE_MEMORY_RESOURCE) == 0 ? cluster->memory_bytes
                                                       : cluster_capacity(cluster, resource);
}

/* In seconds of the whole of a resource. What is held counts as if for `horizon_s` more. */
static double dominant_use(const struct cluster *cluster, struct account *user, double now,
                           double horizon_s)
{
    if (user->capacity_version != cluster->layout_version) {
        user->capacity_version = cluster->layout_version;
        TG_FOREACH (meter, &user->meters)
            meter->capacity = (double)capacity_of(cluster, meter->resource);
    }
    struct lapse lapse = account_lapse(user, now);
    double most = 0;
    TG_FOREACH (meter, &user->meters) {
        double use = meter_recent(meter, &lapse) + (double)meter->held * horizon_s;
        if (meter->capacity > 0)
            most = TG_MAX(most, use / meter->capacity);
    }
    return most;
}

double fair_share_used(const struct core *core, struct account *user, double now)
{
    double life_s = core->config.share_half_life_s / M_LN2;
    return life_s > 0 ? dominant_use(&core->cluster, user, now, 0) / life_s : NAN;
}

static double part_of(const struct core *core, const char *resource, uint64_t amount)
{
    uint64_t capacity = amount ? capacity_of(&core->cluster, resource) : 0;
    return capacity ? (double)amount / (double)capacity : 0;
}

double fair_cost(const struct core *core, const struct account *user, const struct claim *claim,
                 double seconds)
{
    double part = fmax(part_of(core, CORE_CPU_RESOURCE, claim->cpu_milli),
                       part_of(core, CORE_MEMORY_RESOURCE, claim->memory_bytes));
    if (claim->device_type)
        part = fmax(part, part_of(core, claim->device_type, claim->device_milli));
    return part * seconds / user->weight;
}

/* Going by the past alone, whoever is behind would take every slot that comes free before any of
 * it showed. So a start counts at once, for as long as running work is expected to last. That is
 * one figure for everybody, so a wrong estimate favours nobody. */
static double horizon_of(const struct core *core)
{
    const struct attempts *attempts = &core->attempts;
    double mean_s = attempts->charged ? attempts->charged_s / (double)attempts->charged : 0;
    return fmax(fmin(mean_s, longest_horizon * core->config.share_half_life_s), least_horizon_s);
}

void fair_measure(struct core *core, double now)
{
    double horizon_s = horizon_of(core);
    for (const struct owner *owner = core->queue.owners; owner; owner = owner->hh.next) {
        struct account *user = owner->lanes ? owner->lanes->request->account : NULL;
        if (user)
            user->usage = dominant_use(&core->cluster, user, now, horizon_s) / user->weight;
    }
}

static double usage_of(const struct lane *lane)
{
    return lane->request->account->usage;
}

static bool can_start(struct core *core, struct job *job, double now)
{
    if (!request_has_room(job->request, &core->cluster))
        return false;
    const struct estimates *estimates = estimate_kept(job);
    if (!estimates)
        estimates = estimate_current(core->config.cost, job, now);
    struct outlook outlook = outlook_of(&core->cluster, &core->holds, job, estimates, now);
    for (size_t i = 0; i < estimates->count; i++)
        if (outlook_obstacle(&outlook, i) == OBSTACLE_NONE &&
            !queue_is_barred(&core->queue, job, job->request->choices.items[i].demand.pool))
            return true;
    return false;
}

/* True if some of a pool that it waits for is free, and so would go to others in pieces. */
static bool is_too_big_for_what_is_free(const struct core *core, struct job *job)
{
    if (request_has_room(job->request, &core->cluster) || guard_find_hold(core, job->id))
        return false;
    TG_FOREACH (choice, &job->request->choices)
        if (choice->possible && choice->demand.pool->milli[HORIZON_NOW] > 0 &&
            !guard_holds_pool(core, choice->demand.pool) && !job_blocker(job, choice).meter)
            return true;
    return false;
}

static struct job *first_too_big(const struct core *core, const struct owner *owner)
{
    for (const struct lane *lane = owner->lanes; lane; lane = lane->next)
        if (is_too_big_for_what_is_free(core, heap_first(&lane->by_rank)))
            return heap_first(&lane->by_rank);
    return NULL;
}

/* Somebody with the usage `least` is about to start work. Returns true if room was held first, for
 * a user who is behind them. */
static bool hold_for_overtaken(struct core *core, struct turns *turns, double least, double now)
{
    while (turns->holds_tried < MOST_HOLDS_TRIED) {
        struct job *best = NULL;
        double best_usage = INFINITY;
        for (const struct owner *owner = core->queue.owners; owner; owner = owner->hh.next) {
            double usage = owner->lanes ? usage_of(owner->lanes) : INFINITY;
            bool is_next = usage < best_usage && fair_ceiling(core, usage) < least &&
                           (!turns->holds_tried || usage > turns->tried_up_to);
            struct job *too_big = is_next ? first_too_big(core, owner) : NULL;
            if (too_big) {
                best = too_big;
                best_usage = usage;
            }
        }
        if (!best)
            return false;
        turns->holds_tried++;
        turns->tried_up_to = best_usage;
        if (guard_hold_for_share(core, best, now))
            return true;
    }
    return false;
}

static double least_that_can_start(struct core *core, const struct turns *turns, double now)
{
    double least = INFINITY;
    const road_list *roads = queue_hopeful_roads(&core->queue, &core->cluster);
    TG_FOREACH (road, roads) {
        TG_FOREACH (each, &(*road)->lanes) {
            double usage = each->account->usage;
            if (usage < least && (!turns->declined || usage > turns->declined_up_to) &&
                road_lane_has_room(*road, each, &core->cluster, &core->holds, now) &&
                can_start(core, heap_first(&each->lane->by_rank), now))
                least = usage;
        }
    }
    return least;
}

static bool anybody_has_room(struct core *core, double above, double now)
{
    const road_list *roads = queue_hopeful_roads(&core->queue, &core->cluster);
    TG_FOREACH (road, roads)
        TG_FOREACH (each, &(*road)->lanes)
            if (each->account->usage > above &&
                road_lane_has_room(*road, each, &core->cluster, &core->holds, now))
                return true;
    return false;
}

double fair_next_turn(struct core *core, struct turns *turns, double now)
{
    if (!fair_applies(core) || turns->declined == MOST_DECLINED || !anybody_has_room(core, -1, now))
        return INFINITY;
    fair_measure(core, now);
    queue_raise_bars(&core->queue, &core->cluster);
    double least = least_that_can_start(core, turns, now);
    while (isfinite(least) && hold_for_overtaken(core, turns, least, now))
        least = least_that_can_start(core, turns, now);
    double ceiling = fair_ceiling(core, least);
    return anybody_has_room(core, ceiling, now) ? ceiling : INFINITY;
}

void fair_decline_turn(struct turns *turns, double ceiling)
{
    turns->declined++;
    turns->declined_up_to = ceiling;
}

void fair_survey_pools(struct core *core, double now)
{
    struct fairness *fairness = &core->fairness;
    fairness->least.count = 0;
    if (!fair_applies(core))
        return;
    fair_measure(core, now);
    while (fairness->least.count < core->cluster.pools.count)
        TG_PUSH(&fairness->least, INFINITY);
    TG_FOREACH (lane, &core->queue.lanes) {
        struct job *first = heap_first(&(*lane)->by_rank);
        request_update(first->request, &core->cluster);
        TG_FOREACH (choice, &first->request->choices) {
            double *least = &fairness->least.items[choice->demand.pool->index];
            if (choice->possible && usage_of(*lane) < *least && !job_blocker(first, choice).meter)
                *least = usage_of(*lane);
        }
    }
}

bool fair_is_ahead(const struct core *core, const struct job *job)
{
    const struct fairness *fairness = &core->fairness;
    TG_FOREACH (choice, &job->request->choices) {
        uint32_t pool = choice->demand.pool->index;
        if (choice->possible && pool < fairness->least.count &&
            job->request->account->usage > fair_ceiling(core, fairness->least.items[pool]))
            return true;
    }
    return false;
}

static bool are_rivals(const struct job *job, const struct job *other)
{
    TG_FOREACH (own, &job->request->choices)
        TG_FOREACH (choice, &other->request->choices)
            if (own->possible && choice->possible && own->demand.pool == choice->demand.pool &&
                !job_blocker(other, choice).meter)
                return true;
    return false;
}

size_t fair_users_ahead(struct core *core, const struct job *job, double now)
{
    if (!fair_applies(core))
        return 0;
    fair_measure(core, now);
    uint64_t counted = ++core->fairness.stamp;
    size_t count = 0;
    TG_FOREACH (lane, &core->queue.lanes) {
        struct job *first = heap_first(&(*lane)->by_rank);
        struct account *user = first->request->account;
        request_update(first->request, &core->cluster);
        if (user->count_stamp != counted && are_rivals(job, first) &&
            fair_ceiling(core, user->usage) < job->request->account->usage) {
            user->count_stamp = counted;
            count++;
        }
    }
    return count;
}
