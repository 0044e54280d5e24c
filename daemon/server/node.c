#include "daemon/server/node.h"

#include <errno.h>
#include <stdio.h>

#include "common/macros.h"

enum {
    MAX_CPUS = 1 << 20
};

void node_table_fini(struct node_table *table)
{
    HASH_CLEAR(hh, table->by_name);
    TG_FOREACH (node, &table->by_id) {
        tg_arena_fini(&(*node)->arena);
        TG_ARRAY_FREE(&(*node)->progress);
        free((*node)->name);
        free(*node);
    }
    TG_ARRAY_FREE(&table->by_id);
}

struct node *node_by_id(const struct node_table *table, uint32_t id)
{
    return id >= 1 && id <= table->by_id.count ? table->by_id.items[id - 1] : NULL;
}

struct node *node_by_name(const struct node_table *table, const char *name)
{
    struct node *node;
    HASH_FIND_STR(table->by_name, name, node);
    return node;
}

static struct node *add_node(struct node_table *table, const char *name)
{
    struct node *node = TG_NEW(struct node);
    node->name = tg_strdup(name);
    TG_PUSH(&table->by_id, node);
    node->id = (uint32_t)table->by_id.count;
    HASH_ADD_KEYPTR(hh, table->by_name, node->name, strlen(node->name), node);
    return node;
}

static const struct core_device *devices_for_core(const Triga__NodeInfo *info,
                                                  struct tg_arena *arena)
{
    struct core_device *devices = tg_arena_calloc(arena, info->n_devices, sizeof *devices);
    for (size_t i = 0; i < info->n_devices; i++) {
        const Triga__Device *device = info->devices[i];
        devices[i] = (struct core_device){
            .name = device->name,
            .type = device->type,
            .model = device->model,
            .memory_bytes = device->memory_bytes,
            .speed = device->speed,
            .watts = device->watts,
            .unhealthy = device->fault[0] != '\0',
            .simulated = device->simulated,
        };
    }
    return devices;
}

static int tell_core(struct core *core, double now, uint32_t id, const struct store_node *row,
                     const Triga__NodeInfo *info, struct tg_error *err)
{
    if (info->cpus < 1 || info->cpus > MAX_CPUS)
        return tg_fail(err, EINVAL, "a node must have from 1 to %d CPUs", MAX_CPUS);

    struct tg_arena arena = {0};
    const char **warm_keys = tg_arena_calloc(&arena, info->n_warm, sizeof *warm_keys);
    for (size_t i = 0; i < info->n_warm; i++)
        warm_keys[i] = info->warm[i]->key;
    struct core_node node = {
        .id = id,
        .name = info->name,
        .cpu_model = info->cpu_model,
        .cpu_milli = info->cpus * SHAPE_WHOLE,
        .memory_bytes = info->memory_bytes,
        .labels = (const char *const *)info->labels,
        .label_count = info->n_labels,
        .devices = devices_for_core(info, &arena),
        .device_count = info->n_devices,
        .warm_keys = warm_keys,
        .warm_key_count = info->n_warm,
        .ends_at = row->ends_at,
        .has_only_user = !info->serves_everyone,
        .only_user = row->uid,
    };
    int status = core_put_node(core, now, &node, err);
    tg_arena_fini(&arena);
    return status;
}

struct node *node_put(struct node_table *table, struct core *core, double now,
                      const struct store_node *row, struct tg_error *err)
{
    struct node *node = node_by_name(table, row->name);
    uint32_t id = node ? node->id : (uint32_t)table->by_id.count + 1;
    struct tg_arena arena = {0};
    Triga__NodeInfo *info =
        message_unpack(&arena, &triga__node_info__descriptor, row->info.data, row->info.size, err);
    if (!info || tell_core(core, now, id, row, info, err) < 0) {
        tg_arena_fini(&arena);
        return NULL;
    }

    if (!node)
        node = add_node(table, row->name);
    node->uid = row->uid;
    node->epoch = tg_arena_strdup(&arena, row->epoch);
    node->ends_at = row->ends_at;
    node->info = info;
    tg_arena_fini(&node->arena);
    node->arena = arena;
    return node;
}

struct node_progress *node_find_progress(const struct node *node, uint64_t attempt)
{
    TG_FOREACH (progress, &node->progress)
        if (progress->attempt == attempt)
            return progress;
    return NULL;
}

void node_clear_progress(struct node *node, uint64_t attempt)
{
    struct node_progress *progress = node_find_progress(node, attempt);
    if (progress)
        *progress = node->progress.items[--node->progress.count];
}

void node_set_progress(struct node *node, uint64_t attempt, const Triga__Progress *progress)
{
    struct node_progress latest = {attempt, progress->done, progress->total, ""};
    snprintf(latest.text, sizeof latest.text, "%s", progress->text);
    node_clear_progress(node, attempt);
    TG_PUSH(&node->progress, latest);
}
