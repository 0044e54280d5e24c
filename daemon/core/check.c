/* Recounts what the core keeps running totals of. */
#include "daemon/core/inspect.h"

#include <errno.h>

#include "daemon/core/gang.h"

#define REQUIRE(condition)                                                      \
    do {                                                                        \
        if (!(condition))                                                       \
            return tg_fail(err, EFAULT, "%s: false: %s", __func__, #condition); \
    } while (0)

static uint64_t booked_on(const struct node *node, const struct device *device)
{
    uint64_t milli = 0;
    for (const struct booking *booking = node->bookings; booking; booking = booking->next)
        for (size_t i = 0; i < booking->share->device_count; i++)
            milli += share_device(booking->share, i) == device ? booking->share->device_milli : 0;
    return milli;
}

static int check_node(const struct core *core, const struct node *node, struct tg_error *err)
{
    uint64_t cpu_milli = 0;
    uint64_t memory_bytes = 0;
    for (const struct booking *booking = node->bookings; booking; booking = booking->next) {
        const struct attempt *attempt = attempts_find(&core->attempts, booking->attempt);
        REQUIRE(attempt);
        REQUIRE(!node->lost || attempt->shown.superseded);
        REQUIRE((booking->cpu_pool != NULL) == node_takes_work(node));
        cpu_milli += booking->share->cpu_milli;
        memory_bytes += booking->share->memory_bytes;
    }
    REQUIRE(cpu_milli == node->booked_cpu_milli);
    REQUIRE(memory_bytes == node->booked_memory_bytes);
    REQUIRE(!(node->lost && node->connected));
    TG_FOREACH (device, &node->devices)
        REQUIRE(booked_on(node, *device) == (*device)->booked_milli);
    return 0;
}

static uint64_t free_in(const struct pool *pool, const struct node *node)
{
    uint64_t milli = 0;
    uint64_t taken_milli = node->booked_cpu_milli + node->claimed_cpu_milli;
    if (pool == node->cpu_pool && node->spec.cpu_milli > taken_milli)
        milli = node->spec.cpu_milli - taken_milli;
    TG_FOREACH (device, &node->devices)
        milli += (*device)->pool == pool ? device_free_milli(*device) : 0;
    return node_takes_work(node) ? milli : 0;
}

static int check_pool(const struct pool *pool, struct tg_error *err)
{
    uint64_t free_milli = 0;
    size_t releases = 0;
    TG_FOREACH (node, &pool->nodes) {
        free_milli += free_in(pool, *node);
        for (const struct booking *booking = (*node)->bookings; booking; booking = booking->next)
            releases += booking->device_pool == pool ||
                        (booking->cpu_pool == pool && booking->share->cpu_milli);
    }
    REQUIRE(free_milli == pool->milli[HORIZON_NOW]);
    REQUIRE(releases == pool->releases.count);
    for (size_t i = 1; i < pool->releases.count; i++)
        REQUIRE(pool->releases.items[i - 1].at <= pool->releases.items[i].at);
    return 0;
}

static int check_tasks(const struct job *job, struct tg_error *err)
{
    const struct progress *progress = job->progress;
    uint32_t phases[RETRY_RUNNING + 1] = {0};
    for (const struct retry *retry = progress->retries; retry; retry = retry->hh.next) {
        REQUIRE(!ranges_contain(&progress->waiting, retry->state.task));
        phases[retry->phase]++;
    }
    uint32_t running = 0;
    uint32_t charged = 0;
    for (const struct attempt *attempt = progress->attempts; attempt; attempt = attempt->next) {
        REQUIRE(!attempt->shown.stopping || attempt->remaining.tasks == 0);
        REQUIRE(!attempt->payer == attempt->shown.superseded);
        running += attempt->remaining.tasks;
        charged += attempt->payer != NULL;
    }
    uint32_t total = 0;
    for (enum core_state state = CORE_QUEUED; state < CORE_STATES; state++)
        total += progress->tasks[state];

    REQUIRE(total == job->task_count);
    REQUIRE(charged == progress->running);
    REQUIRE(running == progress->tasks[CORE_RUNNING]);
    REQUIRE(phases[RETRY_READY] == progress->ready_count);
    REQUIRE(progress->waiting.tasks + phases[RETRY_READY] + phases[RETRY_BACKING_OFF] ==
            progress->tasks[CORE_QUEUED]);
    REQUIRE(!job->has_ended || progress->attempts);
    return 0;
}

static int check_job(const struct core *core, const struct job *job, struct tg_error *err)
{
    REQUIRE(job->has_ended == (job_outcome(job) != CORE_QUEUED));
    REQUIRE(job->seat.tasks == job_ready_tasks(job));
    if (job->seat.tasks) {
        const struct lane *lane = job_lane(job);
        REQUIRE(core->queue.jobs.items[job->seat.list_slot] == job);
        const struct road_lane *listed = &lane->request->common->road->lanes.items[lane->road_slot];
        const struct job *first = heap_first(&lane->by_rank);
        REQUIRE(listed->lane == lane);
        REQUIRE(listed->first_id == first->id && listed->first_key == first->seat.key);
        REQUIRE(listed->least_stay_s <= job->time_limit_s);
        REQUIRE(lane->by_rank.items[job->seat.rank_slot] == job);
        REQUIRE(lane->by_age.items[job->seat.age_slot] == job);
        REQUIRE(job->seat.waiting_since >= core->queue.oldest_since);
        REQUIRE(!job_has_waited_longer(job, heap_first(&lane->by_age)));
    }
    if (job->gang && job_tasks(job, CORE_RUNNING) > 0) {
        struct census census = gang_census(job);
        REQUIRE(gang_is_whole(job, &census) || census.evicted == census.running);
    }
    return job->progress ? check_tasks(job, err) : 0;
}

/* What a request remembers must be what a search would find. */
static int check_request(const struct cluster *cluster, const struct request *request,
                         struct tg_error *err)
{
    TG_FOREACH (choice, &request->choices) {
        struct search search = {.demand = &choice->demand, .horizon = HORIZON_NOW};
        if (choice->room_version == cluster->version)
            REQUIRE(choice->has_room == place_exists(cluster, &search));
    }
    return 0;
}

static int check_order(const struct order *order, size_t queued, struct tg_error *err)
{
    REQUIRE(order->front.count + order->rest.count == queued);
    REQUIRE(order->front.count == ORDER_FRONT || order->rest.count == 0);
    for (size_t i = 1; i < order->front.count; i++)
        REQUIRE(job_sorts_before(order->front.items[i - 1], order->front.items[i]));
    TG_FOREACH (job, &order->rest)
        REQUIRE(job_sorts_before(order->front.items[ORDER_FRONT - 1], *job));
    return 0;
}

int core_check(const struct core *core, struct tg_error *err)
{
    TG_FOREACH (node, &core->cluster.nodes)
        if (check_node(core, *node, err) < 0)
            return -1;
    TG_FOREACH (pool, &core->cluster.pools)
        if (check_pool(*pool, err) < 0)
            return -1;
    for (const struct request *request = core->requests.table; request; request = request->hh.next)
        if (check_request(&core->cluster, request, err) < 0)
            return -1;

    size_t queued = 0;
    for (const struct job *job = core->jobs.table; job; job = job->hh.next) {
        if (check_job(core, job, err) < 0)
            return -1;
        queued += job->seat.tasks > 0;
    }
    REQUIRE(queued == core->queue.jobs.count);
    REQUIRE(queued > 0 || (core->queue.lanes.count == 0 && core->queue.milli == 0));
    return check_order(&core->queue.order, queued, err);
}
