/* The inventory of cluster.h: nodes, devices and the pools that they fall into. */
#include "daemon/core/cluster.h"

#include <ctype.h>
#include <stdio.h>

static void node_destroy(struct node *node)
{
    TG_FOREACH (device, &node->devices)
        free(*device);
    TG_ARRAY_FREE(&node->devices);
    TG_ARRAY_FREE(&node->members);
    TG_ARRAY_FREE(&node->warm);
    tg_arena_fini(&node->arena);
    free(node);
}

void cluster_fini(struct cluster *cluster)
{
    HASH_CLEAR(by_name, cluster->by_name);
    TABLE_DESTROY(cluster->by_id, node_destroy);
    TG_FOREACH (node, &cluster->vacant)
        node_destroy(*node);
    TG_ARRAY_FREE(&cluster->vacant);
    TG_FOREACH (pool, &cluster->pools)
        pool_destroy(*pool);
    TG_ARRAY_FREE(&cluster->nodes);
    TG_ARRAY_FREE(&cluster->pools);
    TG_ARRAY_FREE(&cluster->reserved);
    TG_ARRAY_FREE(&cluster->quarantined);
}

struct node *cluster_find(const struct cluster *cluster, uint64_t id)
{
    struct node *node;
    TABLE_FIND(cluster->by_id, id, node);
    return node;
}

struct node *cluster_find_named(const struct cluster *cluster, const char *name)
{
    struct node *node;
    HASH_FIND(by_name, cluster->by_name, name, strlen(name), node);
    return node;
}

uint64_t cluster_capacity(const struct cluster *cluster, const char *type)
{
    uint64_t milli = 0;
    TG_FOREACH (pool, &cluster->pools)
        milli += strcmp((*pool)->type, type) == 0 ? (*pool)->milli[HORIZON_KNOWN] : 0;
    return milli;
}

struct device *node_device(struct node *node, const char *name)
{
    TG_FOREACH (known, &node->devices)
        if (strcmp((*known)->name, name) == 0)
            return *known;
    struct device *device = tg_calloc(1, sizeof *device + strlen(name) + 1);
    memcpy(device->name, name, strlen(name) + 1);
    TG_PUSH(&node->devices, device);
    return device;
}

const struct member *node_member(const struct node *node, const struct pool *pool)
{
    TG_FOREACH (member, &node->members)
        if (member->pool == pool)
            return member;
    return NULL;
}

static struct pool *get_pool(struct cluster *cluster, const struct core_device *like, bool is_cpu)
{
    struct pool wanted = {
        .index = (uint32_t)cluster->pools.count,
        .is_cpu = is_cpu,
        .simulated = like->simulated,
        .device_memory_bytes = like->memory_bytes,
    };
    snprintf(wanted.type, sizeof wanted.type, "%s", like->type);
    snprintf(wanted.model, sizeof wanted.model, "%s", like->model);
    for (char *letter = wanted.type; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    wanted.key = cost_device_key(wanted.type, wanted.model, wanted.simulated);

    TG_FOREACH (pool, &cluster->pools)
        if ((*pool)->key == wanted.key && (*pool)->device_memory_bytes == like->memory_bytes)
            return *pool;
    struct pool *pool = tg_memdup(&wanted, sizeof wanted);
    TG_PUSH(&cluster->pools, pool);
    return pool;
}

static struct pool *join_pool(struct cluster *cluster, struct node *node,
                              const struct core_device *like, bool is_cpu)
{
    struct pool *pool = get_pool(cluster, like, is_cpu);
    pool->speed = like->speed;
    if (pool->measured_watts == 0)
        pool->watts = like->watts;
    if (!node_member(node, pool)) {
        TG_PUSH(&node->members, (struct member){.pool = pool, .leaf = (uint32_t)pool->nodes.count});
        TG_PUSH(&pool->nodes, node);
    }
    return pool;
}

static struct core_device copy_device(struct tg_arena *arena, const struct core_device *device)
{
    struct core_device copy = *device;
    copy.name = tg_arena_strdup(arena, device->name);
    copy.type = tg_arena_strdup(arena, device->type);
    copy.model = tg_arena_strdup(arena, device->model ? device->model : "");
    copy.capacity_milli = device->capacity_milli ? device->capacity_milli : SHAPE_WHOLE;
    copy.speed = device->speed > 0 ? device->speed : 1;
    return copy;
}

/* Copies the spec into the node's arena, and joins the pools that it calls for. */
static void adopt_spec(struct cluster *cluster, struct node *node, const struct core_node *spec)
{
    struct tg_arena *arena = &node->arena;
    struct core_node copy = *spec;
    copy.name = tg_arena_strdup(arena, spec->name);
    copy.cpu_model = tg_arena_strdup(arena, spec->cpu_model ? spec->cpu_model : "");
    copy.cpu_speed = spec->cpu_speed > 0 ? spec->cpu_speed : 1;
    copy.warm_keys = NULL;
    copy.warm_key_count = 0;

    const char **labels = tg_arena_calloc(arena, spec->label_count, sizeof *labels);
    for (size_t i = 0; i < spec->label_count; i++)
        labels[i] = tg_arena_strdup(arena, spec->labels[i]);
    copy.labels = labels;

    struct core_device cpu = {
        .type = "cpu", .model = copy.cpu_model, .speed = copy.cpu_speed, .watts = copy.cpu_watts};
    node->cpu_pool = join_pool(cluster, node, &cpu, true);

    struct core_device *devices = tg_arena_calloc(arena, spec->device_count, sizeof *devices);
    TG_FOREACH (device, &node->devices)
        (*device)->spec = NULL;
    for (size_t i = 0; i < spec->device_count; i++) {
        devices[i] = copy_device(arena, &spec->devices[i]);
        struct device *device = node_device(node, devices[i].name);
        device->spec = &devices[i];
        device->pool = join_pool(cluster, node, &devices[i], false);
    }
    copy.devices = devices;
    node->spec = copy;
}

static struct node *take_vacancy(struct cluster *cluster)
{
    if (cluster->vacant.count > 0)
        return cluster->vacant.items[--cluster->vacant.count];
    struct node *node = TG_NEW(struct node);
    node->index = (uint32_t)cluster->nodes.count;
    TG_PUSH(&cluster->nodes, node);
    return node;
}

/* `sign` is 1 or -1. */
static void count_in_totals(struct cluster *cluster, const struct node *node, int sign)
{
    cluster->ending_nodes += (size_t)sign * (node->spec.ends_at > 0);
    cluster->private_nodes += (size_t)sign * node->spec.has_only_user;
    cluster->memory_bytes += (uint64_t)sign * node->spec.memory_bytes;
}

void cluster_vacate(struct cluster *cluster, struct node *node)
{
    HASH_DELETE(hh, cluster->by_id, node);
    HASH_DELETE(by_name, cluster->by_name, node);
    count_in_totals(cluster, node, -1);
    TG_FOREACH (device, &node->devices)
        (*device)->spec = NULL;
    memset(node->staged, 0, sizeof node->staged);
    node->spec = (struct core_node){.id = CORE_NO_NODE, .name = ""};
    tg_arena_fini(&node->arena);
    cluster_node_changed(cluster, node);
    TG_PUSH(&cluster->vacant, node);
}

struct node *cluster_put(struct cluster *cluster, const struct core_node *spec)
{
    struct node *node = cluster_find(cluster, spec->id);
    if (node) {
        HASH_DELETE(by_name, cluster->by_name, node);
        count_in_totals(cluster, node, -1);
    } else {
        node = take_vacancy(cluster);
        node->id = spec->id;
        node->lost = true;
        TABLE_ADD(cluster->by_id, id, node);
    }

    /* The new spec may point into the old one. */
    struct tg_arena old = node->arena;
    struct core_node given = *spec;
    node->arena = (struct tg_arena){0};
    adopt_spec(cluster, node, &given);
    tg_arena_fini(&old);

    HASH_ADD_KEYPTR(by_name, cluster->by_name, node->spec.name, strlen(node->spec.name), node);
    count_in_totals(cluster, node, 1);
    cluster_set_warm(cluster, node, given.warm_keys, given.warm_key_count);
    cluster_node_changed(cluster, node);
    return node;
}
