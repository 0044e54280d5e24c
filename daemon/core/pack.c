#include "daemon/core/pack.h"

#include <math.h>

#include "common/macros.h"

enum {
    MOST_NODES = 128 /* that have room, from the first on */
};

/* Of two places that strand the same, the fuller wins. */
static const double tie_weight = 0.001;

struct contest {
    const struct demand *demand;
    enum core_placement placement;
    struct spot best;
    double least_harm;
};

/* A node as it would be, with the job on it. */
struct trial {
    const struct node *node;
    const struct pool *pool; /* whose devices are at stake; NULL if the node has none */
    const struct device *devices[CORE_MAX_DEVICES];
    uint32_t device_milli[CORE_MAX_DEVICES];
    struct vacancy vacancy;
    double stranded_before;
};

static double stranded(const struct trial *trial)
{
    return trial->pool ? mix_stranded(&trial->pool->mix, &trial->vacancy) : 0;
}

/* It leaves the devices to be taken. */
static void open_trial(struct trial *trial, const struct demand *demand, const struct node *node,
                       const struct room *room)
{
    trial->node = node;
    trial->pool = demand->pool->is_cpu ? NULL : demand->pool;
    trial->vacancy = (struct vacancy){room->memory_bytes, room->cpu_milli, trial->device_milli, 0};
    TG_FOREACH (device, &node->devices) {
        if (!(*device)->spec || (trial->pool && (*device)->pool != trial->pool))
            continue;
        trial->pool = (*device)->pool;
        trial->devices[trial->vacancy.device_count] = *device;
        trial->device_milli[trial->vacancy.device_count++] = device_free_milli(*device);
    }
    trial->stranded_before = stranded(trial);
    trial->vacancy.cpu_milli -= demand->part.cpu_milli;
    trial->vacancy.memory_bytes -= demand->part.memory_bytes;
}

/* Best fit's score: the CPUs and the devices that are left count alike, each as a share of a large
 * node's. The fullest device decides a tie. */
static double left_over(const struct trial *trial, const struct device *device)
{
    const double most_cpu_milli = 128 * SHAPE_WHOLE;
    const double most_device_milli = 8 * SHAPE_WHOLE;
    double milli = 0;
    for (size_t i = 0; i < trial->vacancy.device_count; i++)
        milli += trial->device_milli[i];
    return trial->vacancy.cpu_milli / most_cpu_milli + milli / most_device_milli +
           (device ? 1e-9 * device_free_milli(device) : 0);
}

static void judge(struct contest *contest, const struct trial *trial, const struct device *device)
{
    double harm = left_over(trial, device);
    if (contest->placement == CORE_PLACE_PACKED)
        harm = stranded(trial) - trial->stranded_before +
               (contest->demand->pool->is_cpu ? 0 : tie_weight * harm);
    if (harm < contest->least_harm) {
        contest->least_harm = harm;
        contest->best = (struct spot){trial->node, device};
    }
}

static void try_whole_devices(struct contest *contest, struct trial *trial)
{
    uint32_t wanted = contest->demand->part.devices;
    for (size_t i = 0; i < trial->vacancy.device_count && wanted > 0; i++) {
        if (trial->device_milli[i] >= SHAPE_WHOLE) {
            trial->device_milli[i] -= SHAPE_WHOLE;
            wanted--;
        }
    }
    judge(contest, trial, NULL);
}

static void try_each_device(struct contest *contest, struct trial *trial)
{
    uint32_t piece_milli = contest->demand->part.piece_milli;
    for (size_t i = 0; i < trial->vacancy.device_count; i++) {
        size_t twin = 0;
        while (trial->device_milli[twin] != trial->device_milli[i])
            twin++;
        if (twin < i || trial->device_milli[i] < piece_milli)
            continue;
        trial->device_milli[i] -= piece_milli;
        judge(contest, trial, trial->devices[i]);
        trial->device_milli[i] += piece_milli;
    }
}

static bool try_node(struct contest *contest, const struct search *search, const struct node *node)
{
    const struct demand *demand = search->demand;
    struct room room = place_room_on(search, node);
    if (!demand_parts_in(demand, &room))
        return false;
    struct trial trial;
    open_trial(&trial, demand, node, &room);
    if (demand->pool->is_cpu || demand->part.devices > 0)
        try_whole_devices(contest, &trial);
    else
        try_each_device(contest, &trial);
    return true;
}

/* A job without devices frees none, so it can do no better than to strand none. */
static bool is_decided(const struct contest *contest)
{
    return contest->demand->pool->is_cpu && contest->least_harm <= 0;
}

struct spot pack_choose(const struct cluster *cluster, const struct search *search, uint64_t warm)
{
    const struct pool *pool = search->demand->pool;
    const struct room_tree *tree = &pool->trees[search->horizon];
    struct contest contest = {search->demand, cluster->placement, .least_harm = INFINITY};
    struct room need = search->demand->part;
    need.tags |= warm ? room_warm_tag(warm) : 0;

    size_t left = cluster->placement == CORE_PLACE_BEST_FIT ? SIZE_MAX : MOST_NODES;
    for (size_t leaf = room_tree_find(tree, &need, 0);
         leaf != ROOM_NONE && left > 0 && !is_decided(&contest);
         leaf = room_tree_find(tree, &need, leaf + 1))
        if (!warm || node_is_warm(pool->nodes.items[leaf], warm))
            left -= try_node(&contest, search, pool->nodes.items[leaf]);
    return contest.best;
}
