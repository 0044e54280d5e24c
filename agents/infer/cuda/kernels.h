/* kernels.h - the kernels and their arguments, for both C and CUDA.
 *
 * Tensors are lifted, as lifted.h says, and so are their zero points and limits. The frames of a
 * batch lie back to back. No kernel writes what it reads, and every index is below 2^31. A
 * `cuda_table` is an offset into the constants. */
#pragma once

#include <stdint.h>

#include "agents/infer/fixed_point.h"

/* A convolution is shallow if one mma covers its depth. It is dense if a pixel's window is that
 * pixel's channels; the others find their inputs through a table, so many bytes at a time. */
#define CUDA_KERNELS(X)     \
    X(conv_shallow_dense)   \
    X(conv_shallow_by_1)    \
    X(conv_deep_dense)      \
    X(conv_deep_by_16)      \
    X(conv_deep_by_8)       \
    X(conv_deep_by_1)       \
    X(depthwise_3x3)        \
    X(depthwise_3x3_halved) \
    X(depthwise)            \
    X(pool)                 \
    X(mean)                 \
    X(softmax)              \
    X(arg_max)              \
    X(pair)                 \
    X(lookup)               \
    X(quantize)             \
    X(gather)               \
    X(concatenate)          \
    X(interpolate)

#define CUDA_AS_KERNEL(name) CUDA_##name,

enum cuda_kernel {
    CUDA_KERNELS(CUDA_AS_KERNEL) CUDA_KERNEL_COUNT
};

#define CUDA_LAST_CONV CUDA_conv_deep_by_1
#define CUDA_LAST_FILTER CUDA_depthwise

enum {
    CUDA_BLOCK = 128, /* threads */
    CUDA_WARP = 32,
    CUDA_TILE = 32, /* the pixels, and the channels, that a warp of a convolution makes at a time */
    CUDA_SLICE = 32, /* the depth of an mma */
    CUDA_BAND = 7,   /* the rows that a thread of depthwise_3x3 makes */
    CUDA_HALVED_BAND = 4,
    CUDA_AXES = 6,
    CUDA_ADD_SHIFT = 20,
};

typedef uint64_t cuda_table;

/* The first member of every kernel's arguments, and the only one that depends on the batch. */
struct cuda_io {
    uint64_t input;
    uint64_t other;
    uint64_t output;
    uint64_t constants;
    uint32_t count;  /* of the kernel's items, in all frames */
    uint32_t groups; /* of threads, among which they are shared */
};

/* n / value is (n + (n * magic >> 32)) >> shift. */
struct cuda_divisor {
    uint32_t value;
    uint32_t magic;
    uint32_t shift;
};

struct cuda_range {
    int32_t zero_point;
    int32_t low;
    int32_t high;
};

/* The two roundings of infer_scale() fold into one addend, but for a correction of negative sums.
 */
enum cuda_rounding {
    CUDA_SATURATED, /* folded, and the range is 0, 0, 255: negative sums give 0 anyway */
    CUDA_FOLDED,
    CUDA_STEPWISE, /* for multipliers that are too large or too small to fold */
};

struct cuda_channel {
    int32_t bias; /* less the input's zero point times the sum of the weights */
    int32_t mantissa;
    int32_t addend; /* the upper word; the lower follows from the shift */
    int32_t shift;  /* of the product's upper word; or if stepwise, the exponent */
};

struct cuda_axis {
    uint32_t input_size;
    struct cuda_divisor output_size;
    int32_t taps;
    int32_t stride;
    int32_t dilation;
    int32_t padding;
};

struct cuda_window {
    struct cuda_axis rows;
    struct cuda_axis columns;
    uint32_t input_channels;
    uint32_t output_channels;
};

/* Weights are signed bytes, which are `weight_offset` more than what they stand for. */
struct cuda_filter {
    cuda_table weights;
    cuda_table channels;
    uint32_t weight_offset; /* These two are a byte, four times. */
    uint32_t padding;
    enum cuda_rounding rounding;
    struct cuda_range range;
};

/* Of two inputs, as graph.h has it. A product uses only `result`. */
struct cuda_sum {
    int32_t zero_points[2];
    struct infer_multiplier inputs[2];
    struct infer_multiplier result;
    struct cuda_range range;
};

/* Some bytes of a window's depth. Those past its end lie outside every picture, and read as 0. */
struct cuda_tap {
    uint32_t row;
    uint32_t column;
    uint32_t offset;
    uint32_t padding;
};

/* Items are pixels. A strip is CUDA_TILE channels of one group. With `io.other`, the results are
 * added to it. */
struct cuda_conv {
    struct cuda_io io;
    struct cuda_filter filter;
    struct cuda_window window;
    cuda_table taps;
    uint32_t depth;
    uint32_t steps;
    struct cuda_divisor strips;
    struct cuda_divisor group_strips;
    uint32_t group_inputs;
    uint32_t group_outputs;
    struct cuda_sum residual;
};

/* From here on an item is one thread's: `width` bytes of the output, where there is a width. */

/* In the kernels for 3x3, the rows' output_size counts bands. */
struct cuda_depthwise {
    struct cuda_io io;
    struct cuda_filter filter;
    struct cuda_window window;
    struct cuda_divisor pixel_items;
    struct cuda_divisor repeats;
    uint32_t width;
    uint32_t output_rows;
};

struct cuda_pool {
    struct cuda_io io;
    struct cuda_window window;
    struct cuda_divisor pixel_items;
    uint32_t width;
    uint32_t takes_largest;
    struct cuda_range range; /* Its zero point is what was added to the stored values. */
};

struct cuda_interpolate {
    struct cuda_io io;
    struct cuda_window window;
    struct cuda_divisor pixel_items;
    cuda_table rows; /* of struct infer_sample */
    cuda_table columns;
    struct cuda_range range; /* as for a pool */
};

/* A block makes CUDA_WARP outputs. Output i of a frame sums the elements starts[i] + offsets[k]. */
struct cuda_mean {
    struct cuda_io io;
    cuda_table starts;
    cuda_table offsets;
    struct cuda_divisor outputs;
    uint32_t length;
    uint32_t input_bytes;
    uint32_t bias;
    struct infer_multiplier multiplier;
    struct cuda_range range;
};

/* A warp makes a row. */
struct cuda_softmax {
    struct cuda_io io;
    cuda_table exps;
    uint32_t length;
    struct cuda_range range;
};

struct cuda_arg_max {
    struct cuda_io io;
    struct cuda_divisor step;
    uint32_t length;
    uint32_t width;
};

enum cuda_pairing {
    CUDA_ADDS,
    CUDA_MULTIPLIES,
    CUDA_LOOKS_UP,
};

/* Axes start with the innermost. The strides after the last are those of frames. */
struct cuda_pair {
    struct cuda_io io;
    uint32_t rank;
    struct cuda_divisor sizes[CUDA_AXES];
    uint32_t strides[CUDA_AXES][2];
    uint32_t frame_strides[2];
    uint32_t width;
    enum cuda_pairing pairing;
    struct cuda_sum sum;
    cuda_table table;
};

/* An item is `width` bytes of the input. */
struct cuda_lookup {
    struct cuda_io io;
    cuda_table table;
    uint32_t width;
    uint32_t element_bytes;
};

struct cuda_quantize {
    struct cuda_io io;
    float scale;
    struct cuda_range range;
};

struct cuda_gather {
    struct cuda_io io;
    uint32_t rank;
    struct cuda_divisor sizes[CUDA_AXES];
    cuda_table offsets[CUDA_AXES];
    struct cuda_divisor run_items;
    uint32_t element_bytes;
    uint32_t input_bytes;
    uint32_t width;
    uint32_t fill;
};

/* Of one input, which repeats if it is a constant. */
struct cuda_concatenate {
    struct cuda_io io;
    struct cuda_divisor block_items;
    struct cuda_divisor frame_items;
    uint32_t frame_stride;
    uint32_t output_start;
    uint32_t output_step;
    uint32_t width;
};
