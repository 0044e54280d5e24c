/* heap.h - a binary heap of pointers, from which any item can be removed. A zeroed heap is empty.
 * Item i precedes items 2i+1 and 2i+2. Inline, so that each user's comparison is too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/array.h"

struct heap {
    void **items;
    size_t count;
    size_t capacity;
};

struct heap_order {
    bool (*before)(const void *a, const void *b);
    size_t slot_offset; /* of the uint32_t in which an item keeps its index */
};

#define HEAP_INLINE static inline __attribute__((always_inline))

HEAP_INLINE uint32_t *heap_slot(void *item, struct heap_order order)
{
    return (uint32_t *)((char *)item + order.slot_offset);
}

HEAP_INLINE void heap_put(struct heap *heap, size_t index, void *item, struct heap_order order)
{
    heap->items[index] = item;
    *heap_slot(item, order) = (uint32_t)index;
}

/* Call this when an item's key has changed. */
HEAP_INLINE void heap_update(struct heap *heap, void *item, struct heap_order order)
{
    size_t index = *heap_slot(item, order);
    while (index > 0 && order.before(item, heap->items[(index - 1) / 2])) {
        heap_put(heap, index, heap->items[(index - 1) / 2], order);
        index = (index - 1) / 2;
    }
    for (size_t child = 2 * index + 1; child < heap->count; child = 2 * index + 1) {
        if (child + 1 < heap->count && order.before(heap->items[child + 1], heap->items[child]))
            child++;
        if (!order.before(heap->items[child], item))
            break;
        heap_put(heap, index, heap->items[child], order);
        index = child;
    }
    heap_put(heap, index, item, order);
}

HEAP_INLINE void heap_push(struct heap *heap, void *item, struct heap_order order)
{
    *heap_slot(item, order) = (uint32_t)heap->count;
    TG_PUSH(heap, item);
    heap_update(heap, item, order);
}

HEAP_INLINE void heap_remove(struct heap *heap, void *item, struct heap_order order)
{
    void *last = heap->items[--heap->count];
    if (last == item)
        return;
    *heap_slot(last, order) = *heap_slot(item, order);
    heap_update(heap, last, order);
}

/* NULL if the heap is empty. */
static inline void *heap_first(const struct heap *heap)
{
    return heap->count ? heap->items[0] : NULL;
}
