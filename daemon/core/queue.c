#include "daemon/core/queue.h"

#include <utlist.h>

#include "common/macros.h"
#include "daemon/core/outlook.h"

enum {
    /* In a longer queue a job keeps only its key until a policy is shown it. */
    MOST_KEEPING_ESTIMATES = 4096,
};

static bool ranks_before(const void *a, const void *b)
{
    const struct job *first = a;
    const struct job *second = b;
    return first->standing != second->standing ? first->standing > second->standing
                                               : job_sorts_before(a, b);
}

static const struct heap_order by_rank = {ranks_before, offsetof(struct job, seat.rank_slot)};
static const struct heap_order by_age = {job_has_waited_longer,
                                         offsetof(struct job, seat.age_slot)};

static void owner_destroy(struct owner *owner)
{
    TG_ARRAY_FREE(&owner->bars);
    free(owner);
}

void queue_fini(struct queue *queue)
{
    order_fini(&queue->order);
    TG_ARRAY_FREE(&queue->lanes);
    TG_ARRAY_FREE(&queue->roads);
    TG_ARRAY_FREE(&queue->hopeful);
    TG_ARRAY_FREE(&queue->jobs);
    TG_ARRAY_FREE(&queue->global_bars);
    TABLE_DESTROY(queue->owners, owner_destroy);
}

static struct owner *get_owner(struct queue *queue, uint64_t user)
{
    struct owner *owner;
    TABLE_FIND(queue->owners, user, owner);
    if (!owner) {
        owner = TG_NEW(struct owner);
        owner->user = user;
        TABLE_ADD(queue->owners, user, owner);
    }
    return owner;
}

static void add_hopeful(struct queue *queue, struct road *road)
{
    road->hopeful_slot = (uint32_t)queue->hopeful.count;
    TG_PUSH(&queue->hopeful, road);
}

static void drop_hopeful(struct queue *queue, const struct road *road)
{
    road_list *hopeful = &queue->hopeful;
    if (road->hopeful_slot >= hopeful->count || hopeful->items[road->hopeful_slot] != road)
        return;
    struct road *last = hopeful->items[--hopeful->count];
    hopeful->items[road->hopeful_slot] = last;
    last->hopeful_slot = road->hopeful_slot;
}

/* Whether several nodes have room together can change without any of them gaining some. */
static bool is_hopeful(struct request *request, const struct cluster *cluster)
{
    if (request_has_room(request, cluster) || request->cast)
        return true;
    TG_FOREACH (choice, &request->choices)
        if (choice->demand.parts > 1)
            return true;
    return false;
}

const road_list *queue_hopeful_roads(struct queue *queue, const struct cluster *cluster)
{
    uint64_t gains = cluster->layout_version;
    TG_FOREACH (pool, &cluster->pools)
        gains += (*pool)->gains;
    if (gains == queue->hopeful_gains && cluster->version == queue->hopeful_version)
        return &queue->hopeful;

    const road_list sifted = gains == queue->hopeful_gains ? queue->hopeful : queue->roads;
    queue->hopeful.count = 0;
    TG_FOREACH (road, &sifted)
        if (is_hopeful((*road)->request, cluster))
            add_hopeful(queue, *road);
    queue->hopeful_gains = gains;
    queue->hopeful_version = cluster->version;
    return &queue->hopeful;
}

static bool every_hold_binds(const struct holds *holds, double latest_end)
{
    TG_FOREACH (hold, holds)
        if (latest_end <= (*hold)->until)
            return false;
    return !holds->trust_estimates;
}

bool road_lane_has_room(const struct road *road, const struct road_lane *each,
                        const struct cluster *cluster, const struct holds *holds, double now)
{
    struct request *request = cluster_is_public(cluster) ? road->request : each->lane->request;
    if (holds->count > 0 && !road->request->cast &&
        every_hold_binds(holds, now + each->least_stay_s))
        return request_has_open_room(request, cluster, holds);
    return request_has_room(request, cluster);
}

static void join_road(struct queue *queue, struct lane *lane)
{
    struct request *common = lane->request->common;
    if (!common->road) {
        common->road = TG_NEW(struct road);
        common->road->request = common;
        common->road->list_slot = (uint32_t)queue->roads.count;
        TG_PUSH(&queue->roads, common->road);
        add_hopeful(queue, common->road);
    }
    lane->road_slot = (uint32_t)common->road->lanes.count;
    TG_PUSH(&common->road->lanes,
            (struct road_lane){lane, lane->request->account, .least_stay_s = INFINITY});
}

static struct road_lane *on_road(const struct lane *lane)
{
    return &lane->request->common->road->lanes.items[lane->road_slot];
}

/* Call this after changing `by_rank`. */
static void note_first(const struct lane *lane)
{
    const struct job *first = heap_first(&lane->by_rank);
    on_road(lane)->first_key = first->seat.key;
    on_road(lane)->first_id = first->id;
}

static void remove_road(struct queue *queue, struct road *road)
{
    struct road *last = queue->roads.items[--queue->roads.count];
    queue->roads.items[road->list_slot] = last;
    last->list_slot = road->list_slot;
    drop_hopeful(queue, road);
    road->request->road = NULL;
    TG_ARRAY_FREE(&road->lanes);
    free(road);
}

static void leave_road(struct queue *queue, const struct lane *lane)
{
    struct road *road = lane->request->common->road;
    struct road_lane last = road->lanes.items[--road->lanes.count];
    road->lanes.items[lane->road_slot] = last;
    last.lane->road_slot = lane->road_slot;
    if (road->lanes.count == 0)
        remove_road(queue, road);
}

static struct lane *get_lane(struct queue *queue, struct request *rough)
{
    if (!rough->lane) {
        rough->lane = TG_NEW(struct lane);
        rough->lane->request = rough;
        rough->lane->owner = get_owner(queue, rough->key->user);
        rough->lane->list_slot = (uint32_t)queue->lanes.count;
        TG_PUSH(&queue->lanes, rough->lane);
        DL_APPEND(rough->lane->owner->lanes, rough->lane);
        join_road(queue, rough->lane);
    }
    return rough->lane;
}

static void remove_lane(struct queue *queue, struct lane *lane)
{
    struct lane *last = queue->lanes.items[--queue->lanes.count];
    queue->lanes.items[lane->list_slot] = last;
    last->list_slot = lane->list_slot;
    DL_DELETE(lane->owner->lanes, lane);
    leave_road(queue, lane);
    lane->request->lane = NULL;
    TG_ARRAY_FREE(&lane->by_rank);
    TG_ARRAY_FREE(&lane->by_age);
    free(lane);
}

static void set_tasks(struct queue *queue, struct job *job, uint32_t tasks)
{
    const struct shape *shape = &job->request->key->options[0];
    uint64_t milli = *shape->device_type ? shape->device_milli : shape->cpu_milli;
    milli = milli ? milli : SHAPE_WHOLE;
    queue->milli += milli * tasks - milli * job->seat.tasks;
    job->seat.tasks = tasks;
}

static double key_of(const struct queue *queue, struct job *job, const struct ranking *ranking)
{
    bool keeps = job->seat.estimates || queue->jobs.count <= MOST_KEEPING_ESTIMATES;
    request_update(job->request, ranking->cluster);
    const struct estimates *estimates = estimate_current(ranking->cost, job, ranking->now);
    int best = estimate_best(job, estimates);

    double key = best < 0 ? INFINITY : estimates->items[best].order_s * job->seat.tasks;
    if (ranking->order == POLICY_BY_AREA && best >= 0)
        key *= job->request->choices.items[best].demand.milli;
    if (!keeps)
        estimate_forget(job);
    return ranking->order == POLICY_BY_ARRIVAL ? job->submitted_at : key;
}

static int64_t global_part(int64_t standing)
{
    return standing > INT32_MAX || standing < INT32_MIN ? standing : 0;
}

/* `sign` is 1 or -1. */
static void count_priority(struct queue *queue, const struct job *job, int sign)
{
    if (job->standing == 0)
        return;
    job_lane(job)->owner->prioritised += (size_t)sign;
    queue->prioritised += (size_t)sign;
    if (global_part(job->standing) < 0)
        queue->demoted += (size_t)sign;
}

/* Likewise. The least stay is a lower bound: it rises only when the last backfiller has left. */
static void count_backfiller(const struct job *job, int sign)
{
    double stay_s = job->checkpoints ? -INFINITY : job->time_limit_s;
    if (stay_s == INFINITY)
        return;
    struct lane *lane = job_lane(job);
    struct road_lane *listed = on_road(lane);
    lane->backfillers += (uint32_t)sign;
    listed->least_stay_s = lane->backfillers ? fmin(listed->least_stay_s, stay_s) : INFINITY;
}

void queue_remove(struct queue *queue, struct job *job)
{
    estimate_forget(job);
    if (job->seat.tasks == 0)
        return;
    struct lane *lane = job_lane(job);
    count_priority(queue, job, -1);
    count_backfiller(job, -1);
    order_remove(&queue->order, job);
    heap_remove(&lane->by_rank, job, by_rank);
    heap_remove(&lane->by_age, job, by_age);
    if (lane->by_rank.count == 0)
        remove_lane(queue, lane);
    else
        note_first(lane);

    struct job *last = queue->jobs.items[--queue->jobs.count];
    queue->jobs.items[job->seat.list_slot] = last;
    last->seat.list_slot = job->seat.list_slot;
    set_tasks(queue, job, 0);
}

static void set_key(struct queue *queue, struct job *job, double key)
{
    if (key == job->seat.key)
        return;
    order_remove(&queue->order, job);
    job->seat.key = key;
    order_add(&queue->order, job);
    heap_update(&job_lane(job)->by_rank, job, by_rank);
    note_first(job_lane(job));
}

void queue_sync(struct queue *queue, struct job *job, const struct ranking *ranking)
{
    uint32_t tasks = job_ready_tasks(job);
    if (tasks == 0) {
        queue_remove(queue, job);
        return;
    }

    bool was_queued = job->seat.tasks > 0;
    set_tasks(queue, job, tasks);
    double key = key_of(queue, job, ranking);
    struct lane *lane = get_lane(queue, job->request->rough);
    if (was_queued) {
        set_key(queue, job, key);
        heap_update(&lane->by_age, job, by_age);
        return;
    }
    if (queue->jobs.count == 0 || job->seat.waiting_since < queue->oldest_since)
        queue->oldest_since = job->seat.waiting_since;
    job->seat.key = key;
    order_add(&queue->order, job);
    heap_push(&lane->by_rank, job, by_rank);
    note_first(lane);
    heap_push(&lane->by_age, job, by_age);
    job->seat.list_slot = (uint32_t)queue->jobs.count;
    TG_PUSH(&queue->jobs, job);
    count_priority(queue, job, 1);
    count_backfiller(job, 1);
}

size_t queue_refresh(struct queue *queue, size_t per_change, size_t most,
                     const struct ranking *ranking)
{
    uint64_t changes = ranking->cost->generation - queue->refreshed_generation +
                       ranking->cluster->layout_version - queue->refreshed_layout;
    queue->refreshed_generation = ranking->cost->generation;
    queue->refreshed_layout = ranking->cluster->layout_version;

    size_t count = TG_MIN(changes, (uint64_t)most) * per_change;
    count = TG_MIN(count, TG_MAX(per_change, most));
    count = TG_MIN(count, queue->jobs.count);
    for (size_t i = 0; i < count; i++) {
        if (++queue->refresh_cursor >= queue->jobs.count)
            queue->refresh_cursor = 0;
        struct job *job = queue->jobs.items[queue->refresh_cursor];
        set_key(queue, job, key_of(queue, job, ranking));
    }
    return count;
}

static void raise_bar(struct bars *bars, const struct pool *pool, int64_t standing)
{
    while (bars->count <= pool->index)
        TG_PUSH(bars, INT64_MIN);
    bars->items[pool->index] = TG_MAX(bars->items[pool->index], standing);
}

static bool is_below(const struct bars *bars, const struct pool *pool, int64_t standing)
{
    return pool->index < bars->count && standing < bars->items[pool->index];
}

static void raise_bars_for(struct queue *queue, const struct lane *lane,
                           const struct cluster *cluster)
{
    struct job *first = heap_first(&lane->by_rank);
    request_update(first->request, cluster);
    TG_FOREACH (choice, &first->request->choices) {
        /* A job that waits for one particular node must not idle the rest of the pool. */
        bool wants_pool =
            demand_is_choosy(&choice->demand) ? choice_has_room(choice, cluster) : choice->possible;
        struct blocker blocker = job_blocker(first, choice);
        if (!wants_pool || blocker.is_for_good)
            continue;
        raise_bar(&lane->owner->bars, choice->demand.pool, first->standing);
        if (!blocker.meter)
            raise_bar(&queue->global_bars, choice->demand.pool, global_part(first->standing));
    }
}

void queue_raise_bars(struct queue *queue, const struct cluster *cluster)
{
    if (!queue->prioritised)
        return;
    queue->global_bars.count = 0;
    for (struct owner *owner = queue->owners; owner; owner = owner->hh.next) {
        owner->bars.count = 0;
        /* The jobs of a user who sets no priority can bar only those that have been demoted. */
        if (!owner->prioritised && !queue->demoted)
            continue;
        for (const struct lane *lane = owner->lanes; lane; lane = lane->next)
            raise_bars_for(queue, lane, cluster);
    }
}

bool queue_is_barred(const struct queue *queue, const struct job *job, const struct pool *pool)
{
    return queue->prioritised && (is_below(&job_lane(job)->owner->bars, pool, job->standing) ||
                                  is_below(&queue->global_bars, pool, global_part(job->standing)));
}

bool job_outranks(const struct job *job, const struct job *other)
{
    if (job->standing <= other->standing)
        return false;
    return job->request->account == other->request->account ||
           global_part(job->standing) > global_part(other->standing);
}
