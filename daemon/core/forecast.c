#include "daemon/core/forecast.h"

#include "common/macros.h"
#include "daemon/core/seating.h"

enum {
    SAMPLED_NODES = 16,
    HASTY_SAMPLED_NODES = 2,
    LARGE_POOL_NODES = 64,
};

static int compare_ends(const void *a, const void *b)
{
    double first = (*(const struct booking *const *)a)->ends_at;
    double second = (*(const struct booking *const *)b)->ends_at;
    return (first > second) - (first < second);
}

/* Whether the demand would fit beside only these bookings. */
static bool fits_beside(const struct demand *demand, const struct node *node,
                        const struct booking *const *bookings, size_t count)
{
    uint64_t cpu_milli = demand->part.cpu_milli;
    uint64_t memory_bytes = demand->part.memory_bytes;
    uint32_t booked_milli[CORE_MAX_DEVICES] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct core_share *share = bookings[i]->share;
        cpu_milli += share->cpu_milli;
        memory_bytes += share->memory_bytes;
        for (size_t d = 0; d < share->device_count; d++)
            if (share_device(share, d)->spec)
                booked_milli[share_device(share, d)->spec - node->spec.devices] +=
                    share->device_milli;
    }

    uint32_t devices = 0;
    TG_FOREACH (device, &node->devices) {
        const struct core_device *spec = (*device)->spec;
        if (spec && !spec->unhealthy && (*device)->pool == demand->pool)
            devices += booked_milli[spec - node->spec.devices] + demand->part.piece_milli <=
                       device_usable_milli(*device);
    }
    return (!demand->part.cpu_milli || cpu_milli <= node->spec.cpu_milli) &&
           (!demand->part.memory_bytes || memory_bytes <= node->spec.memory_bytes) &&
           (demand->pool->is_cpu || devices >= TG_MAX(demand->part.devices, 1U));
}

/* The demand must fit the node when that is empty. */
static double ready_at(const struct search *search, const struct node *node, double now)
{
    const struct demand *demand = search->demand;
    TG_ARRAY(const struct booking *) bookings = {0};
    for (const struct booking *booking = node->bookings; booking; booking = booking->next)
        TG_PUSH(&bookings, booking);
    if (bookings.count == 0)
        return now;
    size_t ending = search->counts_on_others ? 0 : bookings.count;
    for (size_t i = ending; i < bookings.count; i++) {
        const struct booking *booking = bookings.items[i];
        if (booking->payer != search->payer) {
            bookings.items[i] = bookings.items[ending];
            bookings.items[ending++] = booking;
        }
    }
    qsort(bookings.items, ending, sizeof *bookings.items, compare_ends);

    size_t low = 0; /* the fewest that must end */
    size_t high = bookings.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (fits_beside(demand, node, bookings.items + middle, bookings.count - middle))
            high = middle;
        else
            low = middle + 1;
    }
    double at = low ? fmax(bookings.items[low - 1]->ends_at, now) : now;
    TG_ARRAY_FREE(&bookings);
    return low > ending ? INFINITY : at;
}

static bool consider(struct forecast *best, const struct search *search, struct node *node,
                     double now)
{
    if (!node || !place_parts_on(search, node))
        return false;
    double at = ready_at(search, node, now);
    if (!best->node || at < best->at)
        *best = (struct forecast){.at = at, .node = node};
    return true;
}

struct forecast forecast_room(const struct cluster *cluster, const struct search *search,
                              double now)
{
    const struct demand *demand = search->demand;
    const struct pool *pool = demand->pool;
    struct forecast best = {.at = INFINITY};
    if (demand->cast)
        return seating_forecast(cluster, search, now, NULL);
    if (demand->parts > 1) {
        best.at = pool_free_at(pool, demand->milli, now, &best.spare_milli);
        return best;
    }

    struct search empty = *search;
    empty.horizon = HORIZON_EMPTY;
    empty.hold_count = 0;
    if (*demand->shape->node) {
        consider(&best, &empty, cluster_find_named(cluster, demand->shape->node), now);
        return best;
    }

    size_t sampled = search->is_hasty && pool->nodes.count > LARGE_POOL_NODES ? HASTY_SAMPLED_NODES
                                                                              : SAMPLED_NODES;
    /* The nodes where work ends next are the likeliest, but they may all be unsuitable. */
    for (size_t i = 0; i < TG_MIN(pool->releases.count, sampled); i++)
        consider(&best, &empty, cluster->nodes.items[pool->releases.items[i].tag], now);
    const struct room_tree *tree = &pool->trees[HORIZON_EMPTY];
    size_t leaf = room_tree_find(tree, &demand->part, 0);
    for (size_t found = 0; leaf != ROOM_NONE && found < sampled;) {
        found += consider(&best, &empty, pool->nodes.items[leaf], now);
        leaf = room_tree_find(tree, &demand->part, leaf + 1);
    }
    return best;
}
