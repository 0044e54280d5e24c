/* tensor.h - arrays of numbers. The element q stands for scale * (q - zero_point); in a tensor that
 * is not quantised, those are 1 and 0.
 * Elements are in C order, so a picture is batch, row, column, channel. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    INFER_RANK_LIMIT = 6,
    INFER_ELEMENT_LIMIT = 1 << 28, /* in one tensor, so that any index fits an int */
};

enum infer_type {
    INFER_UINT8,
    INFER_INT8,
    INFER_INT32,
    INFER_INT64,
    INFER_FLOAT32,
};

struct infer_shape {
    int rank;
    int dims[INFER_RANK_LIMIT];
};

struct infer_tensor {
    size_t id; /* below its graph's tensor_count, for back ends to index their own tables */
    enum infer_type type;
    struct infer_shape shape;
    float scale;
    int32_t zero_point;
    const void *constant; /* the elements, if the model stores them; otherwise NULL */
};

/* The number of elements. Any count over INFER_ELEMENT_LIMIT is given as the limit plus one. No
 * dimension may be negative. */
size_t infer_shape_count(const struct infer_shape *shape);
int infer_shape_stride(const struct infer_shape *shape, int axis); /* in elements */
bool infer_shape_equal(const struct infer_shape *a, const struct infer_shape *b);

/* Returned by value, for use as printf("%s", infer_shape_text(shape).text). */
struct infer_shape_text {
    char text[12 * INFER_RANK_LIMIT + 1];
};

struct infer_shape_text infer_shape_text(const struct infer_shape *shape); /* "1x96x96x3" */

const char *infer_type_name(enum infer_type type); /* as in NumPy: "float32" */
size_t infer_type_bytes(enum infer_type type);
size_t infer_tensor_bytes(const struct infer_tensor *tensor);

/* The number that an element of any type stands for. */
double infer_real(const struct infer_tensor *tensor, const void *elements, size_t index);

static inline bool infer_type_is_byte(enum infer_type type)
{
    return type == INFER_INT8 || type == INFER_UINT8;
}

/* The rest are for those two types. */

static inline int32_t infer_type_min(enum infer_type type)
{
    return type == INFER_INT8 ? INT8_MIN : 0;
}

static inline int32_t infer_type_max(enum infer_type type)
{
    return type == INFER_INT8 ? INT8_MAX : UINT8_MAX;
}

static inline int32_t infer_element(enum infer_type type, const void *elements, size_t index)
{
    return type == INFER_INT8 ? ((const int8_t *)elements)[index]
                              : ((const uint8_t *)elements)[index];
}
