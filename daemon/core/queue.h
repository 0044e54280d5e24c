/* queue.h - the jobs that have tasks ready, in lanes by user and rough shape.
 *
 * All users' lanes of one rough shape make a road. One question about a road's request stands for
 * all its jobs, so a road that has no room costs a pass the same whether it holds one job or a
 * million. A zeroed queue is empty. */
#pragma once

#include "daemon/core/estimate.h"
#include "daemon/core/order.h"

/* For each pool, the highest standing among the jobs that want it. */
struct bars {
    int64_t *items;
    size_t count;
    size_t capacity;
};

struct owner {
    uint64_t user;
    struct bars bars;
    size_t prioritised; /* as for the queue */
    struct lane *lanes;
    UT_hash_handle hh;
};

struct lane {
    struct request *request; /* rough */
    struct owner *owner;
    struct heap by_rank; /* standing, then the policy's order */
    struct heap by_age;
    uint32_t list_slot;
    uint32_t road_slot;
    uint32_t backfillers;     /* jobs that have a time limit, or can be evicted */
    uint32_t misses;          /* for the view that is being built */
    struct lane *prev, *next; /* of its owner */
};

/* What a pass asks of a lane lies here, so that a road is read without a cache miss for each. */
struct road_lane {
    struct lane *lane;
    const struct account *account;
    double first_key; /* these two are of its first job by rank */
    uint64_t first_id;
    uint32_t walk_slot;
    double least_stay_s; /* no job of it is sure to give up held room sooner */
};

struct road {
    struct request *request; /* common */
    TG_ARRAY(struct road_lane) lanes;
    uint32_t list_slot;
    uint32_t hopeful_slot; /* stale if it is not listed there */
};

typedef TG_ARRAY(struct road *) road_list;

struct queue {
    struct order order;
    TG_ARRAY(struct lane *) lanes;
    road_list roads;
    TG_ARRAY(struct job *) jobs; /* in no order */
    uint64_t milli;              /* the policy's queued_milli */

    double oldest_since; /* no job has waited since before this; the guard tightens it */

    size_t prioritised; /* jobs whose standing is not 0 */
    size_t demoted;     /* those of them whose global priority is below 0 */
    struct owner *owners;
    struct bars global_bars;

    /* The roads that may have room, and the state of the cluster that they were sifted for. */
    road_list hopeful;
    uint64_t hopeful_version;
    uint64_t hopeful_gains;

    /* Estimates go stale as the cost model learns, and are renewed a few at a time, in turn. */
    size_t refresh_cursor;
    uint64_t refreshed_generation;
    uint64_t refreshed_layout;
};

/* What keys depend on. */
struct ranking {
    const struct cluster *cluster;
    struct cost_model *cost;
    enum policy_order order;
    double now;
};

/* Every job must have left. */
void queue_fini(struct queue *queue);

/* Puts the job in, moves it or takes it out, as its ready tasks and waiting_since call for. */
void queue_sync(struct queue *queue, struct job *job, const struct ranking *ranking);
void queue_remove(struct queue *queue, struct job *job);

/* Renews `per_change` jobs for each thing that has been learned since the last call, up to
 * `most`. Returns how many. */
size_t queue_refresh(struct queue *queue, size_t per_change, size_t most,
                     const struct ranking *ranking);

/* Every road that has room, and perhaps a few more. In a busy cluster they are a small part of all,
 * and the others are looked at again only when some room has come free. */
const road_list *queue_hopeful_roads(struct queue *queue, const struct cluster *cluster);

/* False if none of the lane's jobs can start, since there is no room or it is held. */
bool road_lane_has_room(const struct road *road, const struct road_lane *each,
                        const struct cluster *cluster, const struct holds *holds, double now);

/* Priority: a job may not use a pool that a job of higher standing wants, be that a job of its own
 * user or one with a global priority. The second call answers as of the last of the first. */
void queue_raise_bars(struct queue *queue, const struct cluster *cluster);
bool queue_is_barred(const struct queue *queue, const struct job *job, const struct pool *pool);
bool job_outranks(const struct job *job, const struct job *other);

static inline struct lane *job_lane(const struct job *job)
{
    return job->request->rough->lane;
}

static inline bool job_has_waited_longer(const void *a, const void *b)
{
    const struct job *first = a;
    const struct job *second = b;
    if (first->seat.waiting_since != second->seat.waiting_since)
        return first->seat.waiting_since < second->seat.waiting_since;
    return first->id < second->id;
}
