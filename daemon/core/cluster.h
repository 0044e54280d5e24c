/* cluster.h - the nodes, their devices, and what is booked on them. It knows nothing of jobs.
 * A zeroed cluster is empty. Nodes and devices are never freed before it is: a removed node
 * stays, empty, in its pools, until the next to join takes its place. */
#pragma once

#include "common/arena.h"
#include "daemon/core/account.h"
#include "daemon/core/pool.h"
#include "daemon/core/suspect.h"
#include "policies/cost/table.h"

struct device {
    struct core_device *spec; /* in its node's; NULL once it has gone */
    struct pool *pool;        /* the last that it was in, if any */
    uint32_t booked_milli;
    uint32_t claimed_milli;
    struct suspect suspect;
    char name[];
};

/* A node's place in a pool. */
struct member {
    struct pool *pool;
    uint32_t leaf;
    uint64_t milli[HORIZONS]; /* its part of the pool's */
};

/* A share, on the books. Its device names are those inside the node's struct devices. */
struct booking {
    const struct core_share *share;
    struct node *node;
    uint64_t attempt;
    uint64_t job;
    const struct account *payer; /* may be NULL */
    double ends_at;              /* expected */
    struct pool *cpu_pool;       /* the pools that list its release, or NULL */
    struct pool *device_pool;
    struct booking *prev, *next;
};

enum {
    NODE_STAGED = 8
};

struct node {
    uint64_t id;
    uint32_t index;
    struct core_node spec; /* with every default filled in */
    struct tg_arena arena; /* holds what the spec points to */
    TG_ARRAY(struct device *) devices;
    TG_ARRAY(struct member) members;
    TG_ARRAY(uint64_t) warm;      /* hashes */
    uint64_t staged[NODE_STAGED]; /* likewise, of input files; the latest first */
    struct pool *cpu_pool;
    uint64_t tags;

    bool connected;
    bool lost;
    double heard_at;
    struct node *prev, *next; /* among those that are not lost */

    const struct account *reserved_for; /* may be NULL */
    double reserved_until;
    struct suspect suspect;

    uint64_t booked_cpu_milli;
    uint64_t booked_memory_bytes;
    uint64_t claimed_cpu_milli;
    uint64_t claimed_memory_bytes;
    struct booking *bookings; /* oldest first */
    size_t booking_count;

    UT_hash_handle hh;
    UT_hash_handle by_name;
};

/* A node, or one of its devices. */
struct site {
    struct node *node;
    struct device *device; /* may be NULL */
};

static inline bool site_equals(struct site a, struct site b)
{
    return a.node == b.node && a.device == b.device;
}

struct cluster {
    TG_ARRAY(struct node *) nodes;
    TG_ARRAY(struct node *) vacant; /* those of them that were removed */
    TG_ARRAY(struct pool *) pools;
    TG_ARRAY(struct node *) reserved;
    TG_ARRAY(struct site) quarantined;
    struct node *by_id;
    struct node *by_name;
    struct node *by_silence; /* those that are not lost, the longest silent first */
    size_t ending_nodes;     /* that have an end time */
    size_t private_nodes;    /* that run only one user's jobs */
    size_t live_bookings;    /* on nodes that take work */
    uint64_t memory_bytes;   /* of all nodes */
    enum core_placement placement;
    bool has_seen_designs; /* until it has, nobody need look for them */

    /* For caches. */
    uint64_t layout_version; /* of the nodes and devices that can take work */
    uint64_t version;        /* of anything that decides whether a task fits */
};

void cluster_fini(struct cluster *cluster);

struct node *cluster_find(const struct cluster *cluster, uint64_t id);
struct node *cluster_find_named(const struct cluster *cluster, const char *name);

/* True if what fits for one user fits for all. */
static inline bool cluster_is_public(const struct cluster *cluster)
{
    return cluster->private_nodes == 0 && cluster->reserved.count == 0;
}

/* The thousandths of "cpu" or of a device type that the nodes have, in service or not. */
uint64_t cluster_capacity(const struct cluster *cluster, const char *type);

/* The spec must be valid. A new node has no link, and counts as lost until it is heard. */
struct node *cluster_put(struct cluster *cluster, const struct core_node *spec);

/* The node must be lost, and have no bookings. */
void cluster_vacate(struct cluster *cluster, struct node *node);

/* Call this after changing a node's link or a device's health. */
void cluster_node_changed(struct cluster *cluster, struct node *node);

void cluster_set_warm(struct cluster *cluster, struct node *node, const char *const *keys,
                      size_t count);
void cluster_note_staged(struct cluster *cluster, struct node *node, uint64_t hash);
uint64_t cluster_warm_hash(const char *key);

/* The caller owns the booking, and has filled it in up to `ends_at`. */
void cluster_book(struct cluster *cluster, struct booking *booking);
void cluster_release(struct cluster *cluster, struct booking *booking);
void cluster_expect_end(struct cluster *cluster, struct booking *booking, double ends_at);

/* Keeps a share out of what is free, or lets it go again. It may overlap what is still booked. */
void cluster_claim(struct cluster *cluster, const struct core_share *share, bool claimed);

/* For asking place.h what would fit: counts the booking as gone, or as back. Ask nothing else until
 * it is back. */
void cluster_suppose(struct cluster *cluster, const struct booking *booking, bool gone);

/* Finds the device, or adds one that has gone. */
struct device *node_device(struct node *node, const char *name);
struct device *share_device(const struct core_share *share, size_t index);

bool share_has(const struct core_share *share, const struct device *device);
const struct member *node_member(const struct node *node, const struct pool *pool);
bool node_takes_work(const struct node *node);
bool node_admits(const struct node *node, uint32_t user); /* as far as a reservation goes */
bool node_is_warm(const struct node *node, uint64_t hash);

/* Both are zero for a device that is unhealthy, quarantined or gone, and leave out foreign use. */
uint32_t device_usable_milli(const struct device *device);
uint32_t device_free_milli(const struct device *device);

/* The device must not have gone. */
uint32_t device_milli(const struct device *device, enum horizon horizon);
