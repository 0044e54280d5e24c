#include "daemon/core/place.h"

#include <assert.h>

#include "common/macros.h"
#include "daemon/core/pack.h"
#include "daemon/core/seating.h"

static bool binds(const struct hold *hold, const struct search *search)
{
    return search->latest_end > hold->until;
}

static void subtract_node_hold(struct room *room, const struct hold *hold, const struct pool *pool)
{
    const struct room *held = &hold->demand.part;
    room->cpu_milli -= TG_MIN(room->cpu_milli, held->cpu_milli);
    room->memory_bytes -= TG_MIN(room->memory_bytes, held->memory_bytes);
    if (hold->demand.pool != pool || pool->is_cpu)
        return;

    /* Even a fraction is held as a whole device, or smaller fractions could keep every one busy. */
    room->devices -= TG_MIN(room->devices, TG_MAX(held->devices, 1U));
    if (room->devices == 0)
        room->piece_milli = 0;
}

static void subtract_pool_hold(struct room *room, const struct hold *hold,
                               const struct demand *demand)
{
    if (hold->demand.pool == demand->pool) {
        if (demand->milli > hold->spare_milli)
            *room = (struct room){0};
        return;
    }
    if (hold->demand.part.cpu_milli)
        room->cpu_milli = 0;
    if (hold->demand.part.memory_bytes)
        room->memory_bytes = 0;
}

/* What the search may use of a node that is in the demand's pool. */
static struct room room_for(const struct search *search, const struct node *node, size_t leaf)
{
    const struct demand *demand = search->demand;
    double ends_at = search->length_is_unknown && node->spec.unknown_work_until > 0
                         ? node->spec.unknown_work_until
                         : node->spec.ends_at;
    bool ends_too_soon = ends_at > 0 && ends_at < search->expected_end;
    bool is_anothers = search->horizon != HORIZON_KNOWN && !search->ignores_reservations &&
                       !node_admits(node, demand->user);
    if (node == search->avoid || ends_too_soon || is_anothers || !demand_accepts(demand, node))
        return (struct room){0};

    struct room room = *room_tree_get(&demand->pool->trees[search->horizon], leaf);
    for (size_t i = 0; i < search->hold_count; i++) {
        const struct hold *hold = search->holds[i];
        if (!binds(hold, search))
            continue;
        if (hold->node == node)
            subtract_node_hold(&room, hold, demand->pool);
        else if (!hold->node && node_member(node, hold->demand.pool) &&
                 demand_accepts(&hold->demand, node))
            subtract_pool_hold(&room, hold, demand);
    }
    return room;
}

struct room place_room_on(const struct search *search, const struct node *node)
{
    const struct member *member = node_member(node, search->demand->pool);
    return member ? room_for(search, node, member->leaf) : (struct room){0};
}

uint32_t place_parts_on(const struct search *search, const struct node *node)
{
    struct room room = place_room_on(search, node);
    return demand_parts_in(search->demand, &room);
}

/* The healthy device of the pool with the least room that will do, to keep others whole. */
static const struct device *tightest_device(const struct node *node, const struct demand *demand)
{
    const struct device *best = NULL;
    TG_FOREACH (device, &node->devices) {
        uint32_t free_milli = device_free_milli(*device);
        if ((*device)->pool == demand->pool && free_milli >= demand->part.piece_milli &&
            (!best || free_milli < device_free_milli(best)))
            best = *device;
    }
    return best;
}

static void choose_devices(const struct node *node, const struct demand *demand, uint32_t count,
                           const char **names)
{
    if (count == 1) {
        names[0] = tightest_device(node, demand)->name;
        return;
    }
    uint32_t found = 0;
    TG_FOREACH (device, &node->devices)
        if (found < count && (*device)->pool == demand->pool &&
            device_free_milli(*device) >= SHAPE_WHOLE)
            names[found++] = (*device)->name;
}

/* A GPU brings its share of the node, and another device a CPU to drive it. They get what is free
 * of that, so that no device stands idle for want of something that nobody asked for. */
void place_grant_unstated(struct core_share *share, const struct demand *demand,
                          const struct node *node, const struct room *room)
{
    uint64_t all_milli = 0;
    TG_FOREACH (device, &node->devices)
        if ((*device)->spec && strcmp((*device)->pool->type, demand->pool->type) == 0)
            all_milli += (*device)->spec->capacity_milli;
    uint64_t own_milli = (uint64_t)share->device_count * share->device_milli;
    if (all_milli == 0)
        return;

    bool is_gpu = strcmp(demand->pool->type, "gpu") == 0;
    uint64_t cpu_milli = node->spec.cpu_milli * own_milli / all_milli;
    if (!is_gpu)
        cpu_milli = TG_MIN(cpu_milli, own_milli);
    if (!share->cpu_milli)
        share->cpu_milli = (uint32_t)TG_MIN(cpu_milli, room->cpu_milli);

    double memory_bytes = (double)node->spec.memory_bytes * (double)own_milli / (double)all_milli;
    if (!share->memory_bytes && is_gpu)
        share->memory_bytes = TG_MIN((uint64_t)memory_bytes, room->memory_bytes);
}

static void add_share(struct placement *placement, const struct demand *demand,
                      const struct node *node, const struct room *room, uint32_t parts)
{
    struct core_share share = {
        .node = node->spec.id,
        .cpu_milli = parts * demand->part.cpu_milli,
        .memory_bytes = parts * demand->part.memory_bytes,
    };
    if (!demand->pool->is_cpu) {
        share.device_milli = demand->part.piece_milli;
        share.device_count = parts * TG_MAX(demand->part.devices, 1U);
        const char **names = tg_calloc(share.device_count, sizeof *names);
        choose_devices(node, demand, share.device_count, names);
        share.devices = names;
        place_grant_unstated(&share, demand, node, room);
    }
    TG_PUSH(&placement->shares, share);
}

/* Takes up to `wanted` parts on one node, and returns how many. `placement` may be NULL. */
static uint32_t take_from(const struct search *search, size_t leaf, uint32_t wanted,
                          struct placement *placement)
{
    const struct demand *demand = search->demand;
    const struct node *node = demand->pool->nodes.items[leaf];
    struct room room = room_for(search, node, leaf);
    uint32_t parts = demand_parts_in(demand, &room);
    parts = TG_MIN(parts, wanted);
    if (parts && placement)
        add_share(placement, demand, node, &room, parts);
    return parts;
}

/* Spares a walk over every node when the pool as a whole says no. */
static bool pool_refuses(const struct search *search)
{
    const struct demand *demand = search->demand;
    for (size_t i = 0; i < search->hold_count; i++) {
        const struct hold *hold = search->holds[i];
        if (!hold->node && hold->demand.pool == demand->pool && binds(hold, search) &&
            !demand_is_choosy(&hold->demand) && demand->milli > hold->spare_milli)
            return true;
    }
    return demand->pool->milli[search->horizon] < demand->milli;
}

static bool gather(const struct cluster *cluster, const struct search *search, uint64_t warm,
                   struct placement *placement)
{
    const struct demand *demand = search->demand;
    uint32_t wanted = demand->parts;
    if (pool_refuses(search))
        return false;
    if (*demand->shape->node) {
        const struct node *node = cluster_find_named(cluster, demand->shape->node);
        const struct member *member = node ? node_member(node, demand->pool) : NULL;
        return member && (!warm || node_is_warm(node, warm)) &&
               take_from(search, member->leaf, wanted, placement) == wanted;
    }

    const struct room_tree *tree = &demand->pool->trees[search->horizon];
    struct room need = demand->part;
    need.tags |= warm ? room_warm_tag(warm) : 0;
    for (size_t leaf = room_tree_find(tree, &need, 0); leaf != ROOM_NONE;
         leaf = room_tree_find(tree, &need, leaf + 1)) {
        if (!warm || node_is_warm(demand->pool->nodes.items[leaf], warm))
            wanted -= take_from(search, leaf, wanted, placement);
        if (wanted == 0)
            return true;
    }
    return false;
}

bool place_exists(const struct cluster *cluster, const struct search *search)
{
    return search->demand->cast ? seating_exists(cluster, search)
                                : gather(cluster, search, 0, NULL);
}

/* A user's work goes to the nodes that are reserved for them first, which nobody else can use. */
static bool place_on_reserved(const struct cluster *cluster, const struct search *search,
                              struct placement *placement)
{
    TG_FOREACH (node, &cluster->reserved) {
        const struct member *member = node_member(*node, search->demand->pool);
        if (member && take_from(search, member->leaf, 1, placement))
            return true;
    }
    return false;
}

static void place_packed(const struct cluster *cluster, const struct search *search, uint64_t warm,
                         struct placement *placement)
{
    const struct demand *demand = search->demand;
    if (!demand->pool->is_cpu)
        mix_add(&demand->pool->mix, &demand->part);
    struct spot spot = pack_choose(cluster, search, warm);
    if (!spot.node)
        spot = pack_choose(cluster, search, 0);
    assert(spot.node);
    struct room room = place_room_on(search, spot.node);
    add_share(placement, demand, spot.node, &room, 1);
    if (spot.device)
        ((const char **)placement->shares.items[placement->shares.count - 1].devices)[0] =
            spot.device->name;
}

bool place_is_warm(const struct cluster *cluster, const struct search *search, uint64_t warm)
{
    return gather(cluster, search, warm, NULL);
}

void place(const struct cluster *cluster, const struct search *search, uint64_t warm,
           struct placement *placement)
{
    const struct demand *demand = search->demand;
    if (demand->parts == 1 && place_on_reserved(cluster, search, placement))
        return;
    if (cluster->placement != CORE_PLACE_IN_ORDER && demand->parts == 1 &&
        !(demand->pool->is_cpu && *demand->shape->node)) {
        place_packed(cluster, search, warm, placement);
        return;
    }
    bool placed = warm && demand->parts == 1 && gather(cluster, search, warm, placement);
    if (!placed)
        placed = gather(cluster, search, 0, placement);
    assert(placed);
}

void placement_add(struct placement *placement, struct node *node, const struct core_share *share)
{
    const char **names = tg_calloc(share->device_count, sizeof *names);
    for (size_t i = 0; i < share->device_count; i++)
        names[i] = node_device(node, share->devices[i])->name;
    struct core_share copy = *share;
    copy.devices = names;
    TG_PUSH(&placement->shares, copy);
}

void placement_fini(struct placement *placement)
{
    TG_FOREACH (share, &placement->shares)
        free((void *)share->devices);
    TG_ARRAY_FREE(&placement->shares);
}
