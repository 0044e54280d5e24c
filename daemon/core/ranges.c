#include "daemon/core/ranges.h"

#include <assert.h>

#include "common/macros.h"

/* The index of the first range that ends after the task. */
static size_t locate(const struct ranges *set, uint32_t task)
{
    size_t low = 0;
    size_t high = set->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (range_end(set->items[middle]) <= task)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool ranges_contain(const struct ranges *set, uint32_t task)
{
    size_t index = locate(set, task);
    return index < set->count && set->items[index].first <= task;
}

void ranges_add(struct ranges *set, struct core_range range)
{
    if (range.count == 0)
        return;
    size_t index = locate(set, range.first);
    assert(index == set->count || set->items[index].first >= range_end(range));
    set->tasks += range.count;

    if (index < set->count && set->items[index].first == range_end(range)) {
        range.count += set->items[index].count;
        TG_REMOVE(set, index);
    }
    if (index > 0 && range_end(set->items[index - 1]) == range.first)
        set->items[index - 1].count += range.count;
    else
        TG_INSERT(set, index, range);
}

struct core_range ranges_take(struct ranges *set, struct core_range range)
{
    size_t index = locate(set, range.first);
    if (range.count == 0 || index == set->count || set->items[index].first >= range_end(range))
        return (struct core_range){0};

    struct core_range found = set->items[index];
    uint32_t first = TG_MAX(found.first, range.first);
    uint32_t end = TG_MIN(range_end(found), range_end(range));
    struct core_range before = {found.first, first - found.first};
    struct core_range after = {end, range_end(found) - end};
    if (before.count && after.count)
        TG_INSERT(set, index + 1, after);
    if (before.count || after.count)
        set->items[index] = before.count ? before : after;
    else
        TG_REMOVE(set, index);
    set->tasks -= end - first;
    return (struct core_range){first, end - first};
}
