/* ranges.h - a set of tasks. A zeroed set is empty; release it with TG_ARRAY_FREE.
 * Invariant: the ranges are in order, none is empty and no two touch. */
#pragma once

#include "common/array.h"
#include "daemon/core/core.h"

struct ranges {
    struct core_range *items;
    size_t count;
    size_t capacity;
    uint32_t tasks;
};

static inline uint32_t range_end(struct core_range range)
{
    return range.first + range.count;
}

bool ranges_contain(const struct ranges *set, uint32_t task);

/* None of the tasks may be in the set already. */
void ranges_add(struct ranges *set, struct core_range range);

/* Removes and returns the first stretch of `range` that is in the set; empty if there is none. */
struct core_range ranges_take(struct ranges *set, struct core_range range);
