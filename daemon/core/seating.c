#include "daemon/core/seating.h"

#include <strings.h>

#include "common/compare.h"
#include "common/macros.h"

void seating_init(struct seating *seating, const struct cluster *cluster,
                  const struct search *search)
{
    *seating = (struct seating){
        .cluster = cluster,
        .cast = search->demand->cast,
        .search = *search,
        .at = NAN,
        .usages = tg_calloc(cluster->nodes.count, sizeof *seating->usages),
    };
}

void berths_fini(struct berths *berths)
{
    TG_FOREACH (berth, berths)
        free((void *)berth->share.devices);
    TG_ARRAY_FREE(berths);
}

void seating_fini(struct seating *seating)
{
    usage_clear(seating);
    free(seating->usages);
    berths_fini(&seating->berths);
}

static void keep_berths(struct seating *seating, size_t count)
{
    if (seating->berths.count == count)
        return;
    while (seating->berths.count > count)
        free((void *)seating->berths.items[--seating->berths.count].share.devices);
    usage_clear(seating);
    TG_FOREACH (berth, &seating->berths)
        usage_add(seating, berth);
}

/* Some members of one role, on one pool. */
struct party {
    uint32_t role;
    uint32_t left;
    struct demand demand;
};

static void fill_node(struct seating *seating, struct party *party, struct node *node)
{
    while (party->left > 0 && usage_seat(seating, party->role, &party->demand, node))
        party->left--;
}

static void fill_nodes(struct seating *seating, struct party *party, const struct room *need,
                       bool only_beside_members)
{
    const struct pool *pool = party->demand.pool;
    const struct room_tree *tree = &pool->trees[seating->search.horizon];
    for (size_t leaf = room_tree_find(tree, need, 0); leaf != ROOM_NONE && party->left > 0;
         leaf = room_tree_find(tree, need, leaf + 1))
        if (!only_beside_members || usage_has_member(seating, pool->nodes.items[leaf]))
            fill_node(seating, party, pool->nodes.items[leaf]);
}

/* Members talk to each other, so they go on as few nodes as they can. */
static void fill_pool(struct seating *seating, struct party *party, uint32_t role_left)
{
    const struct room *part = &party->demand.part;
    struct room all = *part;
    all.cpu_milli = (uint32_t)TG_MIN((uint64_t)part->cpu_milli * role_left, UINT32_MAX);
    all.devices *= role_left;
    all.memory_bytes = (uint64_t)fmin((double)part->memory_bytes * role_left, 0x1p63);
    fill_nodes(seating, party, part, true);
    if (role_left > 1 && !seating->cast->roles[party->role].spec.spread)
        fill_nodes(seating, party, &all, false);
    fill_nodes(seating, party, part, false);
}

static bool party_init(struct party *party, const struct seating *seating, uint32_t option,
                       struct pool *pool)
{
    return demand_init(&party->demand, &seating->cast->options[option],
                       seating->search.demand->user, pool);
}

/* Rank 0's pool comes first, so that a gang is on one model of device where it can be. */
static bool seat_members(struct seating *seating, uint32_t role, uint32_t option, uint32_t count)
{
    struct pool *first = seating->search.demand->pool;
    struct party party = {.role = role, .left = count};
    if (party_init(&party, seating, option, first))
        fill_pool(seating, &party, party.left);
    TG_FOREACH (pool, &seating->cluster->pools)
        if (party.left > 0 && *pool != first && party_init(&party, seating, option, *pool))
            fill_pool(seating, &party, party.left);
    return party.left == 0;
}

bool seating_add(struct seating *seating, uint32_t role, uint32_t option)
{
    return seat_members(seating, role, option, 1);
}

static bool seat_first_role(struct seating *seating)
{
    const struct demand *lead = seating->search.demand;
    uint32_t option = (uint32_t)(lead->shape - seating->cast->options);
    uint32_t count = seating->cast->roles[0].spec.least;
    struct party party = {.left = 1};
    party_init(&party, seating, option, lead->pool);
    fill_pool(seating, &party, count);
    return party.left == 0 && seat_members(seating, 0, option, count - 1);
}

static bool seat_role(struct seating *seating, uint32_t index)
{
    if (index == 0)
        return seat_first_role(seating);
    const struct role *role = &seating->cast->roles[index];
    size_t before = seating->berths.count;
    for (uint32_t i = 0; i < role->spec.option_count; i++) {
        if (seat_members(seating, index, role->first_option + i, role->spec.least))
            return true;
        keep_berths(seating, before);
    }
    return false;
}

void balance_add(struct balance *balance, const struct core_share *share)
{
    if (share->device_count == 0)
        balance->threads += (double)share->cpu_milli / SHAPE_WHOLE;
    for (size_t i = 0; i < share->device_count; i++) {
        const struct core_device *device = share_device(share, i)->spec;
        if (device && strcasecmp(device->type, "gpu") == 0)
            balance->multiprocessors +=
                (double)device->multiprocessors * share->device_milli / SHAPE_WHOLE;
    }
}

struct balance seating_balance(const struct seating *seating)
{
    struct balance balance = {0};
    TG_FOREACH (berth, &seating->berths)
        balance_add(&balance, &berth->share);
    return balance;
}

static uint32_t option_in_use(const struct seating *seating, uint32_t role)
{
    TG_FOREACH (berth, &seating->berths)
        if (berth->role == role)
            return (uint32_t)(berth->demand.shape - seating->cast->options);
    return seating->cast->roles[role].first_option;
}

static bool seat_enough_actors(struct seating *seating)
{
    const struct cast *cast = seating->cast;
    struct balance balance = seating_balance(seating);
    for (uint32_t role = 0; role < cast->role_count; role++) {
        uint32_t option = option_in_use(seating, role);
        if (*cast->options[option].device_type)
            continue;
        uint32_t left = cast->roles[role].spec.most - cast->roles[role].spec.least;
        double threads = shape_threads(&cast->options[option]);
        while (left-- > 0 && !balance_reaches(balance, cast->cpus_per_sm) &&
               seating_add(seating, role, option))
            balance.threads += threads;
    }
    return balance_reaches(balance, cast->cpus_per_sm);
}

/* As many members as the pools have capacity for, wherever it lies. */
static uint64_t most_members(const struct seating *seating, const struct role *role)
{
    uint64_t most = 0;
    for (uint32_t i = 0; i < role->spec.option_count; i++) {
        uint64_t members = 0;
        struct party party;
        TG_FOREACH (pool, &seating->cluster->pools)
            if (party_init(&party, seating, role->first_option + i, *pool))
                members += (*pool)->milli[seating->search.horizon] / party.demand.milli;
        most = TG_MAX(most, members);
    }
    return most;
}

/* Spares a walk over the nodes, for most gangs that wait. */
static bool pools_refuse(const struct seating *seating)
{
    const struct cast *cast = seating->cast;
    for (const struct role *role = cast->roles; role < cast->roles + cast->role_count; role++)
        if (most_members(seating, role) < role->spec.least)
            return true;
    return seating->search.demand->pool->milli[seating->search.horizon] == 0;
}

bool seating_find(struct seating *seating)
{
    if (pools_refuse(seating))
        return false;
    uint32_t roles = seating->cast->role_count;
    for (uint32_t first = 0; first < roles; first++) {
        uint32_t seated = 0;
        while (seated < roles && seat_role(seating, (first + seated) % roles))
            seated++;
        if (seated == roles && seat_enough_actors(seating))
            return true;
        keep_berths(seating, 0);
        if (seated == 0) /* It had the whole cluster to choose from. */
            break;
    }
    return false;
}

bool seating_repeat(struct seating *seating, const struct berths *berths)
{
    TG_FOREACH (berth, berths) {
        if (!usage_seat(seating, berth->role, &berth->demand, berth->node)) {
            keep_berths(seating, 0);
            return false;
        }
    }
    return true;
}

bool seating_exists(const struct cluster *cluster, const struct search *search)
{
    struct seating seating;
    seating_init(&seating, cluster, search);
    bool found = seating_find(&seating);
    seating_fini(&seating);
    return found;
}

static bool find_at(struct seating *seating, double at)
{
    keep_berths(seating, 0);
    usage_clear(seating);
    seating->at = at;
    return seating_find(seating);
}

static struct node *last_to_be_ready(const struct seating *seating)
{
    TG_FOREACH (berth, &seating->berths)
        for (const struct booking *booking = berth->node->bookings; booking;
             booking = booking->next)
            if (booking->ends_at == seating->at)
                return berth->node;
    return seating->berths.items->node;
}

struct forecast seating_forecast(const struct cluster *cluster, const struct search *search,
                                 double now, struct berths *berths)
{
    TG_ARRAY(double) times = {0};
    TG_PUSH(&times, -INFINITY);
    TG_FOREACH (node, &cluster->nodes)
        for (const struct booking *booking = (*node)->bookings; booking; booking = booking->next)
            TG_PUSH(&times, booking->ends_at);
    qsort(times.items, times.count, sizeof *times.items, tg_compare_doubles);

    struct seating seating;
    seating_init(&seating, cluster, search);
    seating.search.horizon = HORIZON_EMPTY;
    seating.search.hold_count = 0;
    size_t low = 0;
    size_t high = times.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (find_at(&seating, times.items[middle]))
            high = middle;
        else
            low = middle + 1;
    }

    struct forecast forecast = {.at = INFINITY};
    if (find_at(&seating, times.items[high]))
        forecast =
            (struct forecast){.at = fmax(seating.at, now), .node = last_to_be_ready(&seating)};
    if (berths) {
        *berths = seating.berths;
        seating.berths = (struct berths){0};
    }
    seating_fini(&seating);
    TG_ARRAY_FREE(&times);
    return forecast;
}
