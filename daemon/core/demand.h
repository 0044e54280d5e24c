/* demand.h - a shape, worked out for one user and one pool. */
#pragma once

#include "daemon/core/cluster.h"

struct demand {
    const struct shape *shape; /* borrowed */
    struct pool *pool;
    uint32_t user;    /* every node admits CORE_ANY_USER */
    uint32_t parts;   /* each lies on one node; more than one only if the shape may span nodes */
    struct room part; /* what each must have. An unstated share of CPUs is not a must. */
    uint32_t milli;   /* of the pool, in all */

    /* For a gang. The rest is then rank 0's, except that `milli` is its whole role's. */
    const struct cast *cast;
};

/* False if the pool is not of a kind that the shape accepts. */
bool demand_init(struct demand *demand, const struct shape *shape, uint32_t user,
                 struct pool *pool);

/* True if the node's owner, name and labels allow it, whatever its size. */
bool demand_accepts(const struct demand *demand, const struct node *node);

/* What an attempt of the shape counts for, with so much of a pool. The pool may be NULL. */
struct claim shape_claim(const struct shape *shape, const struct pool *pool, uint64_t milli);

/* The least that so many count for, whatever the pool. */
struct claim shape_least_claim(const struct shape *shape, uint32_t attempts);

static inline struct claim demand_claim(const struct demand *demand)
{
    return shape_claim(demand->shape, demand->pool, demand->milli);
}

/* True if it names a node or a label. */
bool demand_is_choosy(const struct demand *demand);

/* How many of its parts the room has space for. */
uint32_t demand_parts_in(const struct demand *demand, const struct room *room);

/* True if capacity is all that it needs, so that any `milli` of the pool would do. */
static inline bool demand_fits_anywhere(const struct demand *demand)
{
    const struct room *part = &demand->part;
    bool needs_more = part->memory_bytes || (part->cpu_milli && !demand->pool->is_cpu);
    bool is_in_pieces = demand->milli <= (uint64_t)demand->parts * SHAPE_WHOLE;
    return !needs_more && !demand->cast && !*demand->shape->node && !*demand->shape->labels &&
           (is_in_pieces || demand->pool->nodes.count == 1);
}

/* How many such demands its pool could hold at once, going by capacity alone; at least one. */
double demand_slots(const struct demand *demand);
