/* The accounting of cluster.h: bookings, and the pools' picture of each node. */
#include "daemon/core/cluster.h"

#include <utlist.h>

#include "common/macros.h"
#include "common/text.h"

static uint64_t less(uint64_t total, uint64_t booked)
{
    return total > booked ? total - booked : 0; /* a node may shrink under its work */
}

bool node_takes_work(const struct node *node)
{
    return node->connected && !node->spec.draining && node->suspect.until == 0;
}

bool node_admits(const struct node *node, uint32_t user)
{
    return !node->reserved_for || user == CORE_ANY_USER ||
           account_includes(node->reserved_for, user);
}

uint32_t device_usable_milli(const struct device *device)
{
    if (!device->spec || device->spec->unhealthy || device->suspect.until > 0)
        return 0;
    return (uint32_t)less(device->spec->capacity_milli, device->spec->foreign_milli);
}

uint32_t device_free_milli(const struct device *device)
{
    return (uint32_t)less(device_usable_milli(device),
                          (uint64_t)device->booked_milli + device->claimed_milli);
}

struct device *share_device(const struct core_share *share, size_t index)
{
    return TG_CONTAINER(share->devices[index], struct device, name);
}

bool share_has(const struct core_share *share, const struct device *device)
{
    for (size_t i = 0; i < share->device_count; i++)
        if (share_device(share, i) == device)
            return true;
    return false;
}

uint32_t device_milli(const struct device *device, enum horizon horizon)
{
    if (horizon == HORIZON_NOW)
        return device_free_milli(device);
    return horizon == HORIZON_EMPTY ? device_usable_milli(device) : device->spec->capacity_milli;
}

/* Returns what the node adds to the pool's capacity. */
static uint64_t measure(const struct node *node, const struct pool *pool, enum horizon horizon,
                        struct room *room)
{
    *room = (struct room){0};
    if ((horizon != HORIZON_KNOWN && !node_takes_work(node)) ||
        (pool->is_cpu && pool != node->cpu_pool))
        return 0;

    bool now = horizon == HORIZON_NOW;
    room->tags = node->tags;
    room->cpu_milli = (uint32_t)less(node->spec.cpu_milli,
                                     now ? node->booked_cpu_milli + node->claimed_cpu_milli : 0);
    room->memory_bytes = less(node->spec.memory_bytes,
                              now ? node->booked_memory_bytes + node->claimed_memory_bytes : 0);
    if (pool->is_cpu)
        return room->cpu_milli;

    uint64_t total = 0;
    TG_FOREACH (device, &node->devices) {
        if (!(*device)->spec || (*device)->pool != pool)
            continue;
        uint32_t milli = device_milli(*device, horizon);
        room->piece_milli = TG_MAX(room->piece_milli, TG_MIN(milli, (uint32_t)SHAPE_WHOLE));
        room->devices += milli >= SHAPE_WHOLE;
        total += milli;
    }
    return total;
}

static void publish(struct cluster *cluster, struct node *node, enum horizon horizon)
{
    TG_FOREACH (member, &node->members) {
        struct room room;
        uint64_t milli = measure(node, member->pool, horizon, &room);
        if (milli == 0)
            room = (struct room){0}; /* or its spare memory would lure searches down the tree */
        room_tree_set(&member->pool->trees[horizon], member->leaf, &room);
        member->pool->milli[horizon] += milli - member->milli[horizon];
        member->milli[horizon] = milli;
    }
    cluster->version++;
}

static void note_gain(struct node *node)
{
    TG_FOREACH (member, &node->members)
        pool_note_gain(member->pool, member->leaf);
}

static struct policy_release release_of(const struct booking *booking, uint32_t milli)
{
    return (struct policy_release){booking->ends_at, milli, booking->node->index};
}

/* What ends on a node that takes no work frees nothing worth waiting for. */
static void list_releases(struct cluster *cluster, struct booking *booking)
{
    const struct core_share *share = booking->share;
    if (!node_takes_work(booking->node))
        return;
    cluster->live_bookings++;
    booking->cpu_pool = booking->node->cpu_pool;
    booking->device_pool = share->device_count ? share_device(share, 0)->pool : NULL;
    if (share->cpu_milli)
        pool_add_release(booking->cpu_pool, release_of(booking, share->cpu_milli));
    if (booking->device_pool)
        pool_add_release(booking->device_pool,
                         release_of(booking, share->device_count * share->device_milli));
}

static void unlist_releases(struct cluster *cluster, struct booking *booking)
{
    const struct core_share *share = booking->share;
    if (!booking->cpu_pool)
        return;
    cluster->live_bookings--;
    if (share->cpu_milli)
        pool_remove_release(booking->cpu_pool, release_of(booking, share->cpu_milli));
    if (booking->device_pool)
        pool_remove_release(booking->device_pool,
                            release_of(booking, share->device_count * share->device_milli));
    booking->cpu_pool = NULL;
    booking->device_pool = NULL;
}

/* `sign` is 1 or -1. */
static void count_booked(const struct booking *booking, int sign)
{
    const struct core_share *share = booking->share;
    booking->node->booked_cpu_milli += (uint64_t)sign * share->cpu_milli;
    booking->node->booked_memory_bytes += (uint64_t)sign * share->memory_bytes;
    for (size_t i = 0; i < share->device_count; i++)
        share_device(share, i)->booked_milli += (uint32_t)sign * share->device_milli;
}

void cluster_book(struct cluster *cluster, struct booking *booking)
{
    struct node *node = booking->node;
    count_booked(booking, 1);
    DL_APPEND(node->bookings, booking);
    node->booking_count++;
    list_releases(cluster, booking);
    publish(cluster, node, HORIZON_NOW);
}

void cluster_release(struct cluster *cluster, struct booking *booking)
{
    struct node *node = booking->node;
    count_booked(booking, -1);
    DL_DELETE(node->bookings, booking);
    node->booking_count--;
    unlist_releases(cluster, booking);
    publish(cluster, node, HORIZON_NOW);
    note_gain(node);
}

void cluster_suppose(struct cluster *cluster, const struct booking *booking, bool gone)
{
    count_booked(booking, gone ? -1 : 1);
    publish(cluster, booking->node, HORIZON_NOW);
}

void cluster_claim(struct cluster *cluster, const struct core_share *share, bool claimed)
{
    struct node *node = cluster_find(cluster, share->node);
    int sign = claimed ? 1 : -1;
    node->claimed_cpu_milli += (uint64_t)sign * share->cpu_milli;
    node->claimed_memory_bytes += (uint64_t)sign * share->memory_bytes;
    for (size_t i = 0; i < share->device_count; i++)
        share_device(share, i)->claimed_milli += (uint32_t)sign * share->device_milli;
    publish(cluster, node, HORIZON_NOW);
    if (!claimed)
        note_gain(node);
}

void cluster_expect_end(struct cluster *cluster, struct booking *booking, double ends_at)
{
    unlist_releases(cluster, booking);
    booking->ends_at = ends_at;
    list_releases(cluster, booking);
}

static uint64_t tags_of(const struct node *node)
{
    const struct core_node *spec = &node->spec;
    uint64_t tags =
        ROOM_OPEN | (spec->has_only_user ? room_user_tag(spec->only_user) : ROOM_ANY_USER);
    for (size_t i = 0; i < spec->label_count; i++)
        tags |= room_label_tag(spec->labels[i], strlen(spec->labels[i]));
    TG_FOREACH (hash, &node->warm)
        tags |= room_warm_tag(*hash);
    for (size_t i = 0; i < NODE_STAGED && node->staged[i]; i++)
        tags |= room_warm_tag(node->staged[i]);
    return tags;
}

void cluster_node_changed(struct cluster *cluster, struct node *node)
{
    for (struct booking *booking = node->bookings; booking; booking = booking->next)
        cluster_expect_end(cluster, booking, booking->ends_at);
    node->tags = tags_of(node);
    for (enum horizon horizon = HORIZON_NOW; horizon < HORIZONS; horizon++)
        publish(cluster, node, horizon);
    note_gain(node);
    cluster->layout_version++;
}

uint64_t cluster_warm_hash(const char *key)
{
    return key && *key ? signature_hash(0, key, strlen(key)) : 0;
}

void cluster_set_warm(struct cluster *cluster, struct node *node, const char *const *keys,
                      size_t count)
{
    node->warm.count = 0;
    for (size_t i = 0; i < count; i++) {
        TG_PUSH(&node->warm, cluster_warm_hash(keys[i]));
        cluster->has_seen_designs |= tg_text_starts_with(keys[i], CORE_DESIGN_KEY);
    }
    node->tags = tags_of(node);
    publish(cluster, node, HORIZON_NOW);
}

void cluster_note_staged(struct cluster *cluster, struct node *node, uint64_t hash)
{
    if (node->staged[0] == hash)
        return;
    size_t kept = 0;
    while (kept < NODE_STAGED - 1 && node->staged[kept] != hash)
        kept++;
    memmove(node->staged + 1, node->staged, kept * sizeof *node->staged);
    node->staged[0] = hash;
    node->tags = tags_of(node);
    publish(cluster, node, HORIZON_NOW);
}

bool node_is_warm(const struct node *node, uint64_t hash)
{
    TG_FOREACH (warm, &node->warm)
        if (*warm == hash)
            return true;
    for (size_t i = 0; i < NODE_STAGED; i++)
        if (node->staged[i] == hash)
            return true;
    return false;
}
