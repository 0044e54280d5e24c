#include "agents/infer/tensor.h"

#include <stdio.h>
#include <string.h>

#include "common/macros.h"

static const struct {
    const char *name;
    size_t bytes;
} types[] = {
    [INFER_UINT8] = {"uint8", 1}, [INFER_INT8] = {"int8", 1},       [INFER_INT32] = {"int32", 4},
    [INFER_INT64] = {"int64", 8}, [INFER_FLOAT32] = {"float32", 4},
};

const char *infer_type_name(enum infer_type type)
{
    return types[type].name;
}

size_t infer_type_bytes(enum infer_type type)
{
    return types[type].bytes;
}

size_t infer_tensor_bytes(const struct infer_tensor *tensor)
{
    return infer_shape_count(&tensor->shape) * infer_type_bytes(tensor->type);
}

double infer_real(const struct infer_tensor *tensor, const void *elements, size_t index)
{
    switch (tensor->type) {
    case INFER_INT32:
        return ((const int32_t *)elements)[index];
    case INFER_INT64:
        return (double)((const int64_t *)elements)[index];
    case INFER_FLOAT32:
        return ((const float *)elements)[index];
    default:
        return (double)tensor->scale *
               (infer_element(tensor->type, elements, index) - tensor->zero_point);
    }
}

size_t infer_shape_count(const struct infer_shape *shape)
{
    uint64_t count = 1;
    for (int i = 0; i < shape->rank; i++)
        count = TG_MIN(count * (uint64_t)shape->dims[i], (uint64_t)INFER_ELEMENT_LIMIT + 1);
    return (size_t)count;
}

int infer_shape_stride(const struct infer_shape *shape, int axis)
{
    int stride = 1;
    for (int i = axis + 1; i < shape->rank; i++)
        stride *= shape->dims[i];
    return stride;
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
