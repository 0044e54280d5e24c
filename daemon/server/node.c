#include "daemon/server/node.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "common/macros.h"

enum {
    MAX_CPUS = 1 << 20
};

static void node_destroy(struct node *node)
{
    tg_arena_fini(&node->arena);
    tg_arena_fini(&node->readings_arena);
    TG_FOREACH (entry, &node->progress)
        tg_arena_fini(&entry->arena);
    TG_ARRAY_FREE(&node->progress);
    free(node->drained);
    free(node->name);
    free(node);
}

void node_table_fini(struct node_table *table)
{
    HASH_CLEAR(hh, table->by_name);
    TG_FOREACH (node, &table->by_id)
        node_destroy(*node);
    TG_ARRAY_FREE(&table->by_id);
}

/* The index of the first node whose id is not less. */
static size_t locate(const struct node_table *table, uint32_t id)
{
    size_t low = 0;
    size_t high = table->by_id.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->by_id.items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct node *node_by_id(const struct node_table *table, uint32_t id)
{
    size_t index = locate(table, id);
    struct node *node = index < table->by_id.count ? table->by_id.items[index] : NULL;
    return node && node->id == id ? node : NULL;
}

struct node *node_by_name(const struct node_table *table, const char *name)
{
    struct node *node;
    HASH_FIND_STR(table->by_name, name, node);
    return node;
}

static struct node *add_node(struct node_table *table, const struct store_node *row, double now)
{
    struct node *node = TG_NEW(struct node);
    node->id = row->id;
    node->name = tg_strdup(row->name);
    node->drained = row->drained ? tg_strdup(row->drained) : NULL;
    node->busy_at = now;
    size_t index = locate(table, node->id);
    TG_INSERT(&table->by_id, index, node);
    HASH_ADD_KEYPTR(hh, table->by_name, node->name, strlen(node->name), node);
    return node;
}

void node_remove(struct node_table *table, struct core *core, struct node *node)
{
    core_remove_node(core, node->id);
    size_t index = locate(table, node->id);
    TG_REMOVE(&table->by_id, index);
    HASH_DEL(table->by_name, node);
    node_destroy(node);
}

static uint32_t foreign_milli(const Triga__Device *device)
{
    if (device->memory_bytes == 0)
        return 0;
    double share = (double)device->foreign_memory_bytes / (double)device->memory_bytes;
    return (uint32_t)ceil(fmin(share, 1) * SHAPE_WHOLE);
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
            .foreign_milli = foreign_milli(device),
            .memory_bytes = device->memory_bytes,
            .speed = device->speed,
            .watts = device->watts,
            .multiprocessors = device->multiprocessors,
            .unhealthy = device->fault[0] != '\0',
            .simulated = device->simulated,
        };
    }
    return devices;
}

static int tell_core(struct core *core, double now, const struct store_node *row,
                     const Triga__NodeInfo *info, struct tg_error *err)
{
    if (info->cpus < 1 || info->cpus > MAX_CPUS)
        return tg_fail(err, EINVAL, "a node must have from 1 to %d CPUs", MAX_CPUS);

    struct tg_arena arena = {0};
    const char **warm_keys = tg_arena_calloc(&arena, info->n_warm, sizeof *warm_keys);
    for (size_t i = 0; i < info->n_warm; i++)
        warm_keys[i] = info->warm[i]->key;
    struct core_node node = {
        .id = row->id,
        .name = info->name,
        .cpu_model = info->cpu_model,
        .cpu_watts = isfinite(info->cpu_watts) ? info->cpu_watts : 0,
        .cpu_milli = info->cpus * SHAPE_WHOLE,
        .memory_bytes = info->memory_bytes,
        .labels = (const char *const *)info->labels,
        .label_count = info->n_labels,
        .devices = devices_for_core(info, &arena),
        .device_count = info->n_devices,
        .warm_keys = warm_keys,
        .warm_key_count = info->n_warm,
        .ends_at = row->ends_at,
        .unknown_work_until = row->ends_at > 0 ? row->ends_at - info->whole_life_s / 2 : 0,
        .draining = row->drained != NULL || info->disk_is_full,
        .keeps_work = row->drained == NULL,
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
    struct store_node merged = *row;
    if (node) {
        merged.id = node->id;
        merged.drained = node->drained;
    }
    struct tg_arena arena = {0};
    Triga__NodeInfo *info =
        message_unpack(&arena, &triga__node_info__descriptor, row->info.data, row->info.size, err);
    if (!info || tell_core(core, now, &merged, info, err) < 0) {
        tg_arena_fini(&arena);
        return NULL;
    }

    if (!node)
        node = add_node(table, row, now);
    node->uid = row->uid;
    node->epoch = tg_arena_strdup(&arena, row->epoch);
    node->ends_at = row->ends_at;
    node->info = info;
    tg_arena_fini(&node->arena);
    node->arena = arena;
    if (node_is_temporary(node))
        table->review_at = now;
    return node;
}

void node_set_drained(struct node *node, struct core *core, double now, const char *reason)
{
    free(node->drained);
    node->drained = reason ? tg_strdup(reason) : NULL;
    struct store_node row = {
        .id = node->id, .uid = node->uid, .ends_at = node->ends_at, .drained = reason};
    struct tg_error never; /* The core has accepted this description before. */
    tell_core(core, now, &row, node->info, &never);
}

static double within(double value, double low, double high)
{
    return value >= low && value <= high ? value : NAN;
}

static Triga__Reading *copy_reading(const Triga__Reading *reading, double read_at,
                                    struct tg_arena *arena)
{
    Triga__Reading *copy = message_new(arena, &triga__reading__descriptor);
    copy->device = tg_arena_strdup(arena, reading->device);
    copy->utilisation = within(reading->utilisation, 0, 1);
    copy->used_memory_bytes = within(reading->used_memory_bytes, 0, 1e18);
    copy->power_w = within(reading->power_w, 0, 1e6);
    copy->temperature_c = within(reading->temperature_c, -273, 1000);
    copy->read_at = read_at;
    return copy;
}

void node_take_readings(struct node *node, Triga__Reading *const *readings, size_t count,
                        double now)
{
    struct tg_arena arena = {0};
    const Triga__NodeInfo *info = node->info;
    Triga__Reading **kept = tg_arena_calloc(&arena, info->n_devices + 1, sizeof *kept);
    size_t kept_count = 0;
    for (size_t i = 0; i <= info->n_devices; i++) {
        const char *device = i < info->n_devices ? info->devices[i]->name : READING_HOST;
        const Triga__Reading *fresh = reading_find(readings, count, device);
        const Triga__Reading *earlier = reading_find(node->readings, node->reading_count, device);
        if (fresh)
            kept[kept_count++] = copy_reading(fresh, now, &arena);
        else if (earlier)
            kept[kept_count++] = copy_reading(earlier, earlier->read_at, &arena);
    }
    tg_arena_fini(&node->readings_arena);
    node->readings_arena = arena;
    node->readings = kept;
    node->reading_count = kept_count;
}

struct node_progress *node_find_progress(const struct node *node, uint64_t attempt)
{
    TG_FOREACH (entry, &node->progress)
        if (entry->attempt == attempt)
            return entry;
    return NULL;
}

struct node_progress *node_put_progress(struct node *node, uint64_t attempt)
{
    struct node_progress *entry = node_find_progress(node, attempt);
    if (entry)
        return entry;
    TG_PUSH(&node->progress, (struct node_progress){.attempt = attempt});
    return &node->progress.items[node->progress.count - 1];
}

void node_clear_progress(struct node *node, uint64_t attempt)
{
    struct node_progress *entry = node_find_progress(node, attempt);
    if (!entry)
        return;
    tg_arena_fini(&entry->arena);
    *entry = node->progress.items[--node->progress.count];
}
