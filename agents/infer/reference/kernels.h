/* kernels.h - what the files of reference kernels share. Private to this folder. */
#pragma once

#include "agents/infer/graph.h"
#include "common/macros.h"

void reference_conv(const struct infer_node *node, const void *input, uint8_t *output);
void reference_depthwise(const struct infer_node *node, const void *input, uint8_t *output);
void reference_fully_connected(const struct infer_node *node, const void *input, uint8_t *output);

/* The byte that holds the value once it is within the node's limits, for either type. */
static inline uint8_t reference_clamp(const struct infer_node *node, int64_t value)
{
    return (uint8_t)TG_CLAMP(value, node->low, node->high);
}

static inline uint8_t reference_requantize(const struct infer_node *node, int32_t sum,
                                           struct infer_multiplier multiplier)
{
    return reference_clamp(node, (int64_t)node->output->zero_point + infer_scale(sum, multiplier));
}

/* One position in the output of a node that has a window. */
struct reference_pixel {
    int batch;
    int row;
    int column;
};

static inline int reference_pixel_count(const struct infer_node *node)
{
    const int *dims = node->output->shape.dims;
    return dims[0] * dims[1] * dims[2];
}

static inline struct reference_pixel reference_pixel_at(const struct infer_node *node, int index)
{
    const int *dims = node->output->shape.dims;
    return (struct reference_pixel){index / dims[2] / dims[1], index / dims[2] % dims[1],
                                    index % dims[2]};
}

/* Where a tap falls in the input, along one axis. */
static inline int reference_tap(const struct infer_axis *axis, int position, int tap)
{
    return position * axis->stride - axis->padding + tap * axis->dilation;
}
