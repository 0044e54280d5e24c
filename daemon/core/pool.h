/* pool.h - all the devices of one type and model, or all the CPUs of one model. A policy sees a
 * pool as a class. Pools are never removed, so pointers to them and their indices last. */
#pragma once

#include "common/array.h"
#include "daemon/core/mix.h"
#include "policies/policy.h"

struct node;

/* What a search may count on. */
enum horizon {
    HORIZON_NOW,   /* what is free */
    HORIZON_EMPTY, /* all of each node and device that can take work */
    HORIZON_KNOWN, /* the same, with those that are disconnected, draining or unhealthy */
    HORIZONS,
};

enum {
    POOL_RECENT = 64
};

struct pool {
    uint32_t index;
    bool is_cpu;
    bool simulated;
    char type[SHAPE_TYPE_BYTES];
    char model[SHAPE_NAME_BYTES];
    uint64_t key; /* the cost model's */
    uint64_t device_memory_bytes;
    double speed;
    double watts;          /* of one device or CPU at work; 0 if unknown */
    double measured_watts; /* 0 until there is a reading; `watts` then follows it in steps */
    struct mix mix;

    TG_ARRAY(struct node *) nodes; /* by leaf */
    struct room_tree trees[HORIZONS];
    uint64_t milli[HORIZONS];
    TG_ARRAY(struct policy_release) releases; /* earliest first; a tag is a node's index */

    /* The leaves that gained room last. What did not fit before need only look at these. */
    uint64_t gains;
    uint32_t recent[POOL_RECENT];
};

void pool_destroy(struct pool *pool);

void pool_note_gain(struct pool *pool, uint32_t leaf);
void pool_add_release(struct pool *pool, struct policy_release release);
void pool_remove_release(struct pool *pool, struct policy_release release);

/* When `milli` is expected to be free, or INFINITY, and how much more will be free then. */
double pool_free_at(const struct pool *pool, uint64_t milli, double now, uint64_t *spare_milli);
