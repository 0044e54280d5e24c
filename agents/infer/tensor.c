#include "agents/infer/tensor.h"

#include <stdio.h>
#include <string.h>

#include "common/macros.h"

size_t infer_shape_count(const struct infer_shape *shape)
{
    uint64_t count = 1;
    for (int i = 0; i < shape->rank; i++)
        count = TG_MIN(count * (uint64_t)shape->dims[i], (uint64_t)INFER_ELEMENT_LIMIT + 1);
    return (size_t)count;
}

bool infer_shape_equal(const struct infer_shape *a, const struct infer_shape *b)
{
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0;
}

struct infer_shape_text infer_shape_text(const struct infer_shape *shape)
{
    struct infer_shape_text out = {"scalar"};
    size_t used = 0;
    for (int i = 0; i < shape->rank; i++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%d", i > 0 ? "x" : "",
                                 shape->dims[i]);
    return out;
}
