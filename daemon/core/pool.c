#include "daemon/core/pool.h"

#include <assert.h>
#include <math.h>

void pool_destroy(struct pool *pool)
{
    for (size_t horizon = 0; horizon < HORIZONS; horizon++)
        room_tree_fini(&pool->trees[horizon]);
    TG_ARRAY_FREE(&pool->nodes);
    TG_ARRAY_FREE(&pool->releases);
    free(pool);
}

void pool_note_gain(struct pool *pool, uint32_t leaf)
{
    pool->recent[pool->gains++ % POOL_RECENT] = leaf;
}

static bool comes_before(const struct policy_release *a, const struct policy_release *b)
{
    if (a->at != b->at)
        return a->at < b->at;
    return a->tag != b->tag ? a->tag < b->tag : a->milli < b->milli;
}

static size_t locate(const struct pool *pool, const struct policy_release *release)
{
    size_t low = 0;
    size_t high = pool->releases.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (comes_before(&pool->releases.items[middle], release))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void pool_add_release(struct pool *pool, struct policy_release release)
{
    size_t index = locate(pool, &release);
    TG_INSERT(&pool->releases, index, release);
}

void pool_remove_release(struct pool *pool, struct policy_release release)
{
    size_t index = locate(pool, &release);
    assert(index < pool->releases.count && !comes_before(&release, &pool->releases.items[index]));
    TG_REMOVE(&pool->releases, index);
}

double pool_free_at(const struct pool *pool, uint64_t milli, double now, uint64_t *spare_milli)
{
    uint64_t free_milli = pool->milli[HORIZON_NOW];
    double at = now;
    TG_FOREACH (release, &pool->releases) {
        if (free_milli >= milli)
            break;
        free_milli += release->milli;
        at = fmax(release->at, now);
    }
    *spare_milli = free_milli >= milli ? free_milli - milli : 0;
    return free_milli >= milli ? at : INFINITY;
}
