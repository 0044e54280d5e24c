#include "daemon/core/demand.h"

#include <strings.h>

#include "common/macros.h"

static uint64_t divide_up(uint64_t total, uint64_t parts)
{
    return (total + parts - 1) / parts;
}

static bool pool_suits(const struct pool *pool, const struct shape *shape)
{
    bool right_type = *shape->device_type
                          ? !pool->is_cpu && strcasecmp(pool->type, shape->device_type) == 0
                          : pool->is_cpu;
    return right_type && (shape->simulated || !pool->simulated) &&
           shape->device_memory_bytes <= pool->device_memory_bytes &&
           shape_model_matches(shape->model, pool->model);
}

/* A share of a device's memory is booked as the same share of the device. */
static uint32_t device_milli_of(const struct shape *shape, const struct pool *pool)
{
    if (!shape->device_memory_bytes)
        return shape->device_milli ? shape->device_milli : SHAPE_WHOLE;
    double share = (double)shape->device_memory_bytes / (double)pool->device_memory_bytes;
    return TG_MAX(shape->device_milli, (uint32_t)ceil(share * SHAPE_WHOLE));
}

static uint64_t tags_of(const struct shape *shape, uint32_t user)
{
    uint64_t tags = ROOM_OPEN | (user == CORE_ANY_USER ? 0 : room_user_tag(user));
    for (const char *label = shape->labels; strchr(label, ','); label = strchr(label, ',') + 1)
        tags |= room_label_tag(label, strcspn(label, ","));
    return tags;
}

bool demand_init(struct demand *demand, const struct shape *shape, uint32_t user, struct pool *pool)
{
    if (!pool_suits(pool, shape))
        return false;

    uint32_t cpu_milli = shape->cpu_milli || !pool->is_cpu ? shape->cpu_milli : SHAPE_WHOLE;
    uint32_t milli = pool->is_cpu ? cpu_milli : device_milli_of(shape, pool);
    uint32_t units = (uint32_t)divide_up(milli, SHAPE_WHOLE);
    uint32_t parts = shape->span ? units : 1;
    struct room part = {
        .memory_bytes = divide_up(shape->memory_bytes, parts),
        .tags = tags_of(shape, user),
        .cpu_milli = (uint32_t)divide_up(cpu_milli, parts),
    };
    if (!pool->is_cpu) {
        part.piece_milli = TG_MIN(milli, (uint32_t)SHAPE_WHOLE);
        part.devices = milli >= SHAPE_WHOLE ? units / parts : 0;
    }
    *demand = (struct demand){shape, pool, user, parts, part, milli, NULL};
    return true;
}

static bool has_label(const struct core_node *node, const char *label, size_t length)
{
    for (size_t i = 0; i < node->label_count; i++)
        if (strncmp(node->labels[i], label, length) == 0 && !node->labels[i][length])
            return true;
    return false;
}

bool demand_accepts(const struct demand *demand, const struct node *node)
{
    const struct shape *shape = demand->shape;
    if (node->spec.has_only_user && node->spec.only_user != demand->user &&
        demand->user != CORE_ANY_USER)
        return false;
    if (*shape->node && strcmp(shape->node, node->spec.name) != 0)
        return false;
    for (const char *label = shape->labels; *label && strchr(label, ',');
         label = strchr(label, ',') + 1)
        if (!has_label(&node->spec, label, strcspn(label, ",")))
            return false;
    return true;
}

struct claim shape_claim(const struct shape *shape, const struct pool *pool, uint64_t milli)
{
    struct claim claim = {
        .attempts = 1, .cpu_milli = shape->cpu_milli, .memory_bytes = shape->memory_bytes};
    if (!*shape->device_type && !shape->cpu_milli)
        claim.cpu_milli = SHAPE_WHOLE;
    if (pool && !pool->is_cpu) {
        claim.device_milli = milli;
        claim.device_type = pool->type;
    }
    return claim;
}

struct claim shape_least_claim(const struct shape *shape, uint32_t attempts)
{
    struct claim claim = shape_claim(shape, NULL, 0);
    if (*shape->device_type) {
        /* A share of a device's memory may be as small as any. */
        uint32_t unstated_milli = shape->device_memory_bytes ? 1 : SHAPE_WHOLE;
        claim.device_milli = shape->device_milli ? shape->device_milli : unstated_milli;
        claim.device_type = shape->device_type;
    }
    claim.attempts = attempts;
    claim.cpu_milli *= attempts;
    claim.memory_bytes *= attempts;
    claim.device_milli *= attempts;
    return claim;
}

bool demand_is_choosy(const struct demand *demand)
{
    return *demand->shape->node || *demand->shape->labels;
}

uint32_t demand_parts_in(const struct demand *demand, const struct room *room)
{
    const struct room *part = &demand->part;
    if (!room_covers(room, part))
        return 0;
    uint64_t parts = demand->parts;
    if (parts == 1)
        return 1;
    if (part->devices)
        parts = TG_MIN(parts, room->devices);
    if (part->cpu_milli)
        parts = TG_MIN(parts, room->cpu_milli / part->cpu_milli);
    if (part->memory_bytes)
        parts = TG_MIN(parts, room->memory_bytes / part->memory_bytes);
    return (uint32_t)parts;
}

double demand_slots(const struct demand *demand)
{
    uint64_t slots = demand->pool->milli[HORIZON_EMPTY] / demand->milli;
    return (double)TG_MAX(slots, 1U);
}
