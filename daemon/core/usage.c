/* One node of a seating. What a search may use of it is place.c's to say; this takes off what the
 * gang's earlier members have been given. */
#include "daemon/core/seating.h"

#include "common/macros.h"

struct usage {
    uint64_t cpu_milli;
    uint64_t memory_bytes;
    uint32_t roles;          /* a bit for each that has a member here */
    uint32_t device_milli[]; /* in the order of the node's devices */
};

static void add_share(struct usage *usage, const struct node *node, const struct core_share *share)
{
    usage->cpu_milli += share->cpu_milli;
    usage->memory_bytes += share->memory_bytes;
    for (size_t i = 0; i < share->device_count; i++)
        for (size_t d = 0; d < node->devices.count; d++)
            if (node->devices.items[d] == share_device(share, i))
                usage->device_milli[d] += share->device_milli;
}

static struct usage *usage_of(struct seating *seating, const struct node *node)
{
    struct usage **usage = &seating->usages[node->index];
    if (*usage)
        return *usage;
    *usage = tg_calloc(1, sizeof **usage + node->devices.count * sizeof *(*usage)->device_milli);
    for (const struct booking *booking = node->bookings; booking; booking = booking->next)
        if (booking->ends_at > seating->at)
            add_share(*usage, node, booking->share);
    return *usage;
}

void usage_clear(struct seating *seating)
{
    for (size_t i = 0; i < seating->cluster->nodes.count; i++) {
        free(seating->usages[i]);
        seating->usages[i] = NULL;
    }
}

void usage_add(struct seating *seating, const struct berth *berth)
{
    seating_note(seating, berth->role, berth->node);
    add_share(usage_of(seating, berth->node), berth->node, &berth->share);
}

void seating_note(struct seating *seating, uint32_t role, const struct node *node)
{
    usage_of(seating, node)->roles |= 1U << role;
}

bool usage_has_member(const struct seating *seating, const struct node *node)
{
    return seating->usages[node->index] && seating->usages[node->index]->roles;
}

static uint32_t offered_milli(const struct seating *seating, const struct device *device,
                              const struct pool *pool)
{
    return device->spec && device->pool == pool ? device_milli(device, seating->search.horizon) : 0;
}

static struct room room_left(struct seating *seating, const struct demand *demand,
                             const struct node *node)
{
    struct search search = seating->search;
    search.demand = demand;
    struct room room = place_room_on(&search, node);
    const struct usage *usage = usage_of(seating, node);
    room.cpu_milli -= (uint32_t)TG_MIN((uint64_t)room.cpu_milli, usage->cpu_milli);
    room.memory_bytes -= TG_MIN(room.memory_bytes, usage->memory_bytes);
    for (size_t d = 0; d < node->devices.count && room.devices; d++)
        room.devices -= usage->device_milli[d] &&
                        offered_milli(seating, node->devices.items[d], demand->pool) >= SHAPE_WHOLE;
    return room;
}

/* The device with the least room that will do. Whole ones may all be held for another job. */
static const struct device *tightest_device(struct seating *seating, const struct berth *berth,
                                            bool may_be_whole)
{
    const struct usage *usage = usage_of(seating, berth->node);
    const struct device *best = NULL;
    uint32_t best_milli = UINT32_MAX;
    for (size_t d = 0; d < berth->node->devices.count; d++) {
        const struct device *device = berth->node->devices.items[d];
        uint32_t milli = offered_milli(seating, device, berth->demand.pool);
        bool is_whole = milli >= SHAPE_WHOLE && usage->device_milli[d] == 0;
        milli -= TG_MIN(milli, usage->device_milli[d]);
        if (milli >= berth->share.device_milli && milli < best_milli &&
            (may_be_whole || !is_whole) && !share_has(&berth->share, device)) {
            best = device;
            best_milli = milli;
        }
    }
    return best;
}

static bool choose_devices(struct seating *seating, struct berth *berth, const struct room *room)
{
    uint32_t count = TG_MAX(berth->demand.part.devices, 1U);
    const char **names = tg_calloc(count, sizeof *names);
    berth->share.devices = names;
    berth->share.device_milli = berth->demand.part.piece_milli;
    while (berth->share.device_count < count) {
        const struct device *device = tightest_device(seating, berth, room->devices > 0);
        if (!device) {
            free(names);
            return false;
        }
        names[berth->share.device_count++] = device->name;
    }
    return true;
}

static bool passes_a_limit(const struct seating *seating, const struct demand *demand)
{
    const struct search *search = &seating->search;
    if (search->horizon != HORIZON_NOW || !search->payer || !account_is_limited(search->payer))
        return false;
    TG_ARRAY(struct claim) claims = {0};
    TG_PUSH(&claims, demand_claim(demand));
    TG_FOREACH (berth, &seating->berths)
        TG_PUSH(&claims, demand_claim(&berth->demand));
    bool passes = account_blocker(search->payer, claims.items, claims.count, search->job).meter;
    TG_ARRAY_FREE(&claims);
    return passes;
}

bool usage_seat(struct seating *seating, uint32_t role, const struct demand *demand,
                struct node *node)
{
    if (seating->cast->roles[role].spec.spread && usage_of(seating, node)->roles & 1U << role)
        return false;
    struct room room = room_left(seating, demand, node);
    struct berth berth = {
        .role = role,
        .demand = *demand,
        .node = node,
        .share = {.node = node->spec.id,
                  .cpu_milli = demand->part.cpu_milli,
                  .memory_bytes = demand->part.memory_bytes},
    };
    if (!room_covers(&room, &demand->part) || passes_a_limit(seating, demand) ||
        (!demand->pool->is_cpu && !choose_devices(seating, &berth, &room)))
        return false;
    if (seating->is_generous && !demand->pool->is_cpu)
        place_grant_unstated(&berth.share, demand, node, &room);
    TG_PUSH(&seating->berths, berth);
    usage_add(seating, &berth);
    return true;
}

void seating_finish(struct seating *seating)
{
    TG_FOREACH (berth, &seating->berths) {
        if (berth->demand.pool->is_cpu)
            continue;
        struct usage *usage = usage_of(seating, berth->node);
        struct room room = room_left(seating, &berth->demand, berth->node);
        struct core_share stated = berth->share;
        place_grant_unstated(&berth->share, &berth->demand, berth->node, &room);
        usage->cpu_milli += berth->share.cpu_milli - stated.cpu_milli;
        usage->memory_bytes += berth->share.memory_bytes - stated.memory_bytes;
    }
}
