/* array.h - a typed array that grows.
 *
 *     TG_ARRAY(int) numbers = {0};
 *     TG_PUSH(&numbers, 7);
 *     TG_FOREACH (number, &numbers)
 *         printf("%d\n", *number);
 *     TG_ARRAY_FREE(&numbers);
 *
 * Growing moves the items, so pointers to them last only until the next push. */
#pragma once

#include <string.h>

#include "common/alloc.h"

#define TG_ARRAY(type)           \
    struct {                     \
        __typeof__(type) *items; \
        size_t count;            \
        size_t capacity;         \
    }

/* Makes room for `wanted` items in all. */
#define TG_RESERVE(array, wanted) \
    ((array)->items =             \
         tg_array_reserve((array)->items, &(array)->capacity, (wanted), sizeof *(array)->items))

/* The item is variadic so that it may be a compound literal. */
#define TG_PUSH(array, ...) \
    (TG_RESERVE(array, (array)->count + 1), (array)->items[(array)->count++] = (__VA_ARGS__))

/* Both keep the order of the other items. */
#define TG_INSERT(array, index, ...)                                 \
    (TG_RESERVE(array, (array)->count + 1),                          \
     memmove(&(array)->items[(index) + 1], &(array)->items[index],   \
             ((array)->count++ - (index)) * sizeof *(array)->items), \
     (array)->items[index] = (__VA_ARGS__))
#define TG_REMOVE(array, index)                                   \
    memmove(&(array)->items[index], &(array)->items[(index) + 1], \
            (--(array)->count - (index)) * sizeof *(array)->items)

#define TG_FOREACH(item, array)                                \
    for (__typeof__(*(array)->items) *(item) = (array)->items; \
         (item) && (item) < (array)->items + (array)->count; (item)++)

#define TG_ARRAY_FREE(array) (free((array)->items), (void)memset(array, 0, sizeof *(array)))

static inline void *tg_array_reserve(void *items, size_t *capacity, size_t wanted, size_t size)
{
    if (items && wanted <= *capacity)
        return items;
    *capacity = wanted > 2 * *capacity ? wanted : 2 * *capacity;
    return tg_realloc(items, *capacity, size);
}
