/* kernels.h - what the files of reference kernels share. Private to this folder. */
#pragma once

#include "agents/infer/graph.h"
#include "common/macros.h"

/* filters.c */
void reference_conv(const struct infer_node *node, const void *input, uint8_t *output);
void reference_depthwise(const struct infer_node *node, const void *input, uint8_t *output);
void reference_fully_connected(const struct infer_node *node, const void *input, uint8_t *output);

/* elementwise.c */
void reference_pairwise(const struct infer_node *node, const void *const *inputs, uint8_t *output);
void reference_requantize_all(const struct infer_node *node, const void *input, uint8_t *output);
void reference_quantize(const struct infer_node *node, const float *input, uint8_t *output);
void reference_lookup(const struct infer_node *node, const uint8_t *input, uint8_t *output);

/* The element of `part` that broadcasting repeats at an index of `whole`. */
size_t reference_broadcast_index(const struct infer_shape *whole, const struct infer_shape *part,
                                 size_t index);

/* reductions.c */
void reference_pool(const struct infer_node *node, const void *input, uint8_t *output);
void reference_mean(const struct infer_node *node, const void *input, uint8_t *output);
void reference_softmax(const struct infer_node *node, const uint8_t *input, uint8_t *output);
void reference_arg_max(const struct infer_node *node, const void *input, void *output);

/* pictures.c */
void reference_gather(const struct infer_node *node, const uint8_t *input, uint8_t *output);
void reference_concatenate(const struct infer_node *node, const void *const *inputs,
                           uint8_t *output);
void reference_interpolate(const struct infer_node *node, const void *input, uint8_t *output);

/* detect.c */
void reference_detect(const struct infer_node *node, const void *const *inputs, float *output);

static inline int32_t reference_centred(const struct infer_tensor *tensor, const void *elements,
                                        size_t index)
{
    return infer_element(tensor->type, elements, index) - tensor->zero_point;
}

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
