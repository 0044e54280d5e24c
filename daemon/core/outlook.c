#include "daemon/core/outlook.h"

#include "daemon/core/cast.h"

double outlook_hand_back_s(const struct job *job)
{
    return job->seat.tasks > 1 || job->repeatable ? 2.0 * job->range_s : 0;
}

/* Work that can be evicted is let into held room, unless it is a gang that waits for it. Nor may a
 * job that has a hold pass older ones in this way. */
static bool holds_can_evict(const struct outlook *outlook)
{
    TG_FOREACH (hold, outlook->holds)
        if (!(*hold)->can_evict || (*hold)->job == outlook->job->id)
            return false;
    return true;
}

struct search outlook_search(const struct outlook *outlook, size_t choice)
{
    const struct job *job = outlook->job;
    const struct cost_estimate *estimate = &outlook->estimates[choice];
    double last_start = outlook->now + outlook_hand_back_s(job);

    /* With neither history nor a limit, a node that will end is worth a try. */
    double expected_s = cost_is_known(estimate) ? estimate->p90_s : job->time_limit_s;
    double longest_s = outlook->holds->trust_estimates ? estimate->order_s : job->time_limit_s;
    if (job->checkpoints && !job->gang && holds_can_evict(outlook))
        longest_s = -INFINITY;
    return (struct search){
        .demand = &job->request->choices.items[choice].demand,
        .horizon = HORIZON_NOW,
        .avoid = outlook->avoid,
        .payer = job->request->account,
        .job = job->id,
        .expected_end = last_start + (isfinite(expected_s) ? expected_s : 0),
        .length_is_unknown = !isfinite(expected_s),
        .latest_end = last_start + longest_s,
        .holds = outlook->holds->items,
        .hold_count = outlook->hold_count,
    };
}

static bool has_place(const struct outlook *outlook, size_t choice, enum horizon horizon,
                      size_t hold_count)
{
    struct search search = outlook_search(outlook, choice);
    search.horizon = horizon;
    search.hold_count = hold_count;
    search.payer = NULL;
    return place_exists(outlook->cluster, &search);
}

/* True if the job can use the same nodes as any other with its request. */
static bool is_typical(const struct outlook *outlook)
{
    return !outlook->avoid && outlook->cluster->ending_nodes == 0;
}

static bool is_available(const struct outlook *outlook, size_t choice)
{
    const struct choice *chosen = &outlook->job->request->choices.items[choice];
    return chosen->possible &&
           (!outlook->avoid_pool || chosen->demand.pool->key != outlook->avoid_pool) &&
           isfinite(outlook->estimates[choice].order_s) &&
           (is_typical(outlook) || has_place(outlook, choice, HORIZON_EMPTY, 0));
}

static bool has_any_choice(const struct outlook *outlook, size_t choice_count)
{
    const struct job *job = outlook->job;
    for (size_t choice = 0; choice < choice_count; choice++)
        if (is_available(outlook, choice) &&
            !job_blocker(job, &job->request->choices.items[choice]).is_for_good)
            return true;
    return false;
}

struct outlook outlook_of(const struct cluster *cluster, const struct holds *holds, struct job *job,
                          const struct estimates *estimates, double now)
{
    struct outlook outlook = {cluster, holds, holds->count, job, estimates->items, .now = now};
    const struct retry *retry = job_next_retry(job);
    if (!retry)
        return outlook;

    /* A broken node is always free, so a retry waits for another even if that one is busy. */
    outlook.avoid = cluster_find(cluster, retry->state.avoid_node);
    if (outlook.avoid && has_any_choice(&outlook, estimates->count))
        return outlook;
    outlook.avoid = NULL;

    /* So is a device that passes its self-test, and then fails again. */
    outlook.avoid_pool = retry->state.avoid_pool;
    if (outlook.avoid_pool && !has_any_choice(&outlook, estimates->count))
        outlook.avoid_pool = 0;
    return outlook;
}

void outlook_yield_only_to_older(struct outlook *outlook)
{
    for (size_t i = 0; i < outlook->hold_count; i++)
        if (outlook->holds->items[i]->job == outlook->job->id)
            outlook->hold_count = i;
}

static bool every_hold_binds(const struct outlook *outlook, size_t choice)
{
    double latest_end = outlook_search(outlook, choice).latest_end;
    for (size_t i = 0; i < outlook->holds->count; i++)
        if (i >= outlook->hold_count || latest_end <= outlook->holds->items[i]->until)
            return false;
    return true;
}

static bool has_room_beside_holds(const struct outlook *outlook, size_t index)
{
    if (!is_typical(outlook) || !every_hold_binds(outlook, index))
        return has_place(outlook, index, HORIZON_NOW, outlook->hold_count);

    struct choice *choice = &outlook->job->request->choices.items[index];
    return choice_has_open_room(choice, outlook->cluster, outlook->holds);
}

/* What the job's next start would take; for a gang, at the least. Returns how many claims. */
static size_t list_claims(const struct choice *choice, struct claim claims[CORE_MAX_OPTIONS])
{
    const struct cast *cast = choice->demand.cast;
    if (!cast) {
        claims[0] = demand_claim(&choice->demand);
        return 1;
    }
    claims[0] = shape_least_claim(choice->demand.shape, cast->roles->spec.least);
    for (uint32_t i = 1; i < cast->role_count; i++) {
        const struct role *role = &cast->roles[i];
        claims[i] = role->spec.option_count == 1
                        ? shape_least_claim(&cast->options[role->first_option], role->spec.least)
                        : (struct claim){.attempts = role->spec.least};
    }
    return cast->role_count;
}

struct blocker job_blocker(const struct job *job, const struct choice *choice)
{
    if (!account_is_limited(job->request->account))
        return (struct blocker){0};
    struct claim claims[CORE_MAX_OPTIONS];
    size_t count = list_claims(choice, claims);
    return account_blocker(job->request->account, claims, count, job->id);
}

void job_keep_headroom(const struct job *job, const struct choice *choice)
{
    struct claim claims[CORE_MAX_OPTIONS];
    size_t count = list_claims(choice, claims);
    account_keep(job->request->account, claims, count, job->id);
}

enum obstacle outlook_obstacle(const struct outlook *outlook, size_t choice)
{
    if (!is_available(outlook, choice))
        return OBSTACLE_UNAVAILABLE;
    if (job_blocker(outlook->job, &outlook->job->request->choices.items[choice]).meter)
        return OBSTACLE_LIMIT;
    if (!choice_has_room(&outlook->job->request->choices.items[choice], outlook->cluster) ||
        (!is_typical(outlook) && !has_place(outlook, choice, HORIZON_NOW, 0)))
        return OBSTACLE_RESOURCES;
    if (outlook->hold_count && !has_room_beside_holds(outlook, choice))
        return OBSTACLE_RESERVED;
    if (outlook->job->gang && account_is_limited(outlook->job->request->account)) {
        struct search search = outlook_search(outlook, choice);
        return place_exists(outlook->cluster, &search) ? OBSTACLE_NONE : OBSTACLE_LIMIT;
    }
    return OBSTACLE_NONE;
}
