/* Says why a shape fits no node: its conditions are added one by one until nothing is left. */
#include "daemon/core/inspect.h"

#include <errno.h>

#include "common/macros.h"
#include "common/units.h"
#include "daemon/core/state.h"

struct trial {
    const struct cluster *cluster;
    uint32_t user;
    struct shape shape; /* the conditions so far */
};

static bool passes(const struct trial *trial)
{
    TG_FOREACH (pool, &trial->cluster->pools) {
        struct demand demand;
        if (demand_init(&demand, &trial->shape, trial->user, *pool) &&
            demand_is_known_to_fit(&demand, trial->cluster))
            return true;
    }
    return false;
}

static bool any_node_has(const struct trial *trial)
{
    TG_FOREACH (pool, &trial->cluster->pools) {
        struct demand demand;
        if (demand_init(&demand, &trial->shape, trial->user, *pool) &&
            (*pool)->milli[HORIZON_KNOWN])
            return true;
    }
    return false;
}

/* The most of each resource on one node that meets the conditions so far. */
static struct room most_on_a_node(const struct trial *trial)
{
    struct room most = {0};
    TG_FOREACH (pool, &trial->cluster->pools) {
        struct demand demand;
        if (!demand_init(&demand, &trial->shape, trial->user, *pool))
            continue;
        const struct room_tree *tree = &(*pool)->trees[HORIZON_KNOWN];
        for (size_t leaf = room_tree_find(tree, &demand.part, 0); leaf != ROOM_NONE;
             leaf = room_tree_find(tree, &demand.part, leaf + 1)) {
            const struct room *room = room_tree_get(tree, leaf);
            if (!demand_accepts(&demand, (*pool)->nodes.items[leaf]))
                continue;
            most.cpu_milli = TG_MAX(most.cpu_milli, room->cpu_milli);
            most.memory_bytes = TG_MAX(most.memory_bytes, room->memory_bytes);
            most.devices = TG_MAX(most.devices, room->devices);
        }
    }
    return most;
}

static int check_kind(struct trial *trial, const struct shape *wanted, struct tg_error *err)
{
    struct shape *shape = &trial->shape;
    const char *type = *wanted->device_type ? wanted->device_type : "cpu";
    memcpy(shape->device_type, wanted->device_type, sizeof shape->device_type);
    if (!any_node_has(trial))
        return tg_fail(err, ENODEV, "no node has a device of type %s", type);
    shape->simulated = wanted->simulated;
    if (!any_node_has(trial))
        return tg_fail(err, ENODEV, "every %s is simulated; leave out sim=no to accept one", type);
    memcpy(shape->model, wanted->model, sizeof shape->model);
    if (!any_node_has(trial))
        return tg_fail(err, ENODEV, "no node has a %s of model %s%s", type, wanted->model,
                       *wanted->device_type ? "" : "; if that is a GPU, add gpu=1");
    shape->device_memory_bytes = wanted->device_memory_bytes;
    if (!any_node_has(trial))
        return tg_fail(err, ENODEV, "no %s is known to have %s of memory", type,
                       tg_size_text(wanted->device_memory_bytes).text);
    return 0;
}

static int check_nodes(struct trial *trial, const struct shape *wanted, struct tg_error *err)
{
    struct shape *shape = &trial->shape;
    if (!passes(trial))
        return tg_fail(err, ENODEV, "the nodes that would do run only other users' jobs");
    if (*wanted->node && !cluster_find_named(trial->cluster, wanted->node))
        return tg_fail(err, ENODEV, "there is no node named %s", wanted->node);
    memcpy(shape->node, wanted->node, sizeof shape->node);
    if (!passes(trial))
        return tg_fail(err, ENODEV, "node %s has no such device that you may use", wanted->node);
    memcpy(shape->labels, wanted->labels, sizeof shape->labels);
    if (!passes(trial))
        return tg_fail(err, ENODEV, "no suitable node is labelled %.*s",
                       (int)strlen(wanted->labels) - 1, wanted->labels);
    return 0;
}

static int check_amounts(struct trial *trial, const struct shape *wanted, struct tg_error *err)
{
    struct shape *shape = &trial->shape;
    struct shape before = *shape;
    if (wanted->span)
        return tg_fail(err, ENODEV,
                       "the suitable nodes of any one model have too little between them");

    shape->device_milli = *wanted->device_type ? wanted->device_milli : 0;
    if (!passes(trial)) {
        *shape = before;
        return tg_fail(err, ENODEV, "it needs %s=%g, and the most of one model on a node is %u",
                       wanted->device_type, (double)wanted->device_milli / SHAPE_WHOLE,
                       most_on_a_node(trial).devices);
    }
    struct room most = most_on_a_node(trial);
    uint32_t cpu_milli =
        wanted->cpu_milli || *wanted->device_type ? wanted->cpu_milli : SHAPE_WHOLE;
    if (cpu_milli > most.cpu_milli)
        return tg_fail(err, ENODEV, "it needs %g CPUs, and the largest suitable node has %g",
                       (double)cpu_milli / SHAPE_WHOLE, (double)most.cpu_milli / SHAPE_WHOLE);
    shape->cpu_milli = cpu_milli;
    return tg_fail(err, ENODEV, "it needs %s of memory, and the largest suitable node has %s",
                   tg_size_text(wanted->memory_bytes).text,
                   tg_size_text(most_on_a_node(trial).memory_bytes).text);
}

bool core_could_fit(struct core *core, uint32_t user, const struct shape *shape,
                    struct tg_error *why_not)
{
    struct trial trial = {&core->cluster, user, *shape};
    if (passes(&trial))
        return true;

    /* The least that can be asked for. */
    trial.shape = (struct shape){.simulated = true};
    *(*shape->device_type ? &trial.shape.device_milli : &trial.shape.cpu_milli) = 1;
    if (!core->cluster.by_id)
        tg_error_set(why_not, ENODEV, "no node has joined the cluster");
    else if (check_kind(&trial, shape, why_not) == 0 && check_nodes(&trial, shape, why_not) == 0)
        check_amounts(&trial, shape, why_not);
    return false;
}
