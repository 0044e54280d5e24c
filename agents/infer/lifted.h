/* lifted.h - tensors as the fast back ends hold them: every byte is unsigned, since an int8 element
 * has 128 added. So their kernels know one type, and turning int8 into uint8 costs nothing. */
#pragma once

#include "agents/infer/graph.h"

enum {
    INFER_LEVELS = 256 /* of a byte */
};

/* What is added to the tensor's elements. On a byte, adding it is the same as an exclusive or. */
static inline int32_t infer_lift(const struct infer_tensor *tensor)
{
    return tensor->type == INFER_INT8 ? 128 : 0;
}

static inline int32_t infer_lifted_zero(const struct infer_tensor *tensor)
{
    return tensor->zero_point + infer_lift(tensor);
}

/* Copies a tensor's elements into that form, or back. `to` may be `from`. */
void infer_convert(const struct infer_tensor *tensor, void *to, const void *from);

/* For a LOOKUP or REQUANTIZE: fills the table with INFER_LEVELS lifted elements of the output, one
 * for each lifted byte of the input. */
void infer_tabulate(const struct infer_node *node, void *table);

/* Whether the node's output has the very bytes of its input, when both are lifted. */
bool infer_keeps_bytes(const struct infer_node *node);
