#include "agents/infer/placement.h"

#include "common/macros.h"

uint64_t infer_place(struct infer_placement *placement, uint64_t size, size_t first_step,
                     size_t last_step)
{
    for (size_t i = placement->in_use.count; i-- > 0;)
        if (placement->in_use.items[i].last_step < first_step)
            TG_REMOVE(&placement->in_use, i);

    uint64_t start = 0;
    size_t at = 0;
    while (at < placement->in_use.count && placement->in_use.items[at].start < start + size)
        start = placement->in_use.items[at++].end;
    TG_INSERT(&placement->in_use, at, (struct infer_tenancy){start, start + size, last_step});
    placement->bytes = TG_MAX(placement->bytes, start + size);
    return start;
}

uint64_t infer_placement_end(struct infer_placement *placement)
{
    TG_ARRAY_FREE(&placement->in_use);
    return placement->bytes;
}
