/* placement.h - where tensors lie in one block of memory, which they reuse.
 *
 * A tensor has its place from the step that writes it to the last that reads it, and takes the
 * lowest gap that is large enough. So the block stays small, and in the cache. */
#pragma once

#include <stdint.h>

#include "common/array.h"

struct infer_tenancy {
    uint64_t start;
    uint64_t end;
    size_t last_step;
};

/* Zeroed, it is empty. */
struct infer_placement {
    TG_ARRAY(struct infer_tenancy) in_use; /* by offset */
    uint64_t bytes;                        /* of the block, so far */
};

/* Returns the offset. Calls come in the order of their first steps. If every size is a multiple of
 * an alignment, so is every offset. */
uint64_t infer_place(struct infer_placement *placement, uint64_t size, size_t first_step,
                     size_t last_step);

/* Releases it, and returns the size of the block. */
uint64_t infer_placement_end(struct infer_placement *placement);
