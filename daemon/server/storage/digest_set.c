#include "daemon/server/storage/digest_set.h"

#include <stdio.h>

#include "common/alloc.h"

static uint64_t key_of(const char *digest)
{
    char start[17];
    snprintf(start, sizeof start, "%s", digest);
    uint64_t key = strtoull(start, NULL, 16);
    return key ? key : 1;
}

static uint64_t *slot_for(const struct digest_set *set, uint64_t key)
{
    size_t at = key & (set->capacity - 1);
    while (set->slots[at] && set->slots[at] != key)
        at = (at + 1) & (set->capacity - 1);
    return &set->slots[at];
}

static void grow(struct digest_set *set)
{
    struct digest_set old = *set;
    set->capacity = old.capacity ? 2 * old.capacity : 1024;
    set->slots = tg_calloc(set->capacity, sizeof *set->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i])
            *slot_for(set, old.slots[i]) = old.slots[i];
    free(old.slots);
}

void digest_set_fini(struct digest_set *set)
{
    free(set->slots);
    *set = (struct digest_set){0};
}

bool digest_set_add(struct digest_set *set, const char *digest)
{
    if (set->count >= set->capacity / 4 * 3)
        grow(set);
    uint64_t key = key_of(digest);
    uint64_t *slot = slot_for(set, key);
    if (*slot)
        return false;
    *slot = key;
    set->count++;
    return true;
}

bool digest_set_has(const struct digest_set *set, const char *digest)
{
    return set->count > 0 && *slot_for(set, key_of(digest)) != 0;
}
