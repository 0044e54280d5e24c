/* step.h - one launch of a kernel, and making it from a node. */
#pragma once

#include "agents/infer/cuda/kernels.h"
#include "agents/infer/lifted.h"
#include "common/buffer.h"

union cuda_arguments {
    struct cuda_io io;
    struct cuda_conv conv;
    struct cuda_depthwise depthwise;
    struct cuda_pool pool;
    struct cuda_interpolate interpolate;
    struct cuda_mean mean;
    struct cuda_softmax softmax;
    struct cuda_arg_max arg_max;
    struct cuda_pair pair;
    struct cuda_lookup lookup;
    struct cuda_quantize quantize;
    struct cuda_gather gather;
    struct cuda_concatenate concatenate;
};

struct cuda_step {
    enum cuda_kernel kernel;
    const struct infer_tensor *input;
    const struct infer_tensor *other; /* or NULL */
    const struct infer_tensor *output;
    uint32_t items; /* in a frame */

    /* So many threads work together on so many items. */
    uint64_t group_threads;
    uint32_t group_items;
    bool loops; /* Any number of groups will do. */

    union cuda_arguments arguments; /* but for `io` */
};

/* filters.c. Each adds its tables to `constants`. */
struct cuda_step cuda_conv_step(const struct infer_node *node, struct tg_buffer *constants);
struct cuda_step cuda_depthwise_step(const struct infer_node *node, struct tg_buffer *constants);

/* Has a convolution's step do the ADD of its output too, if it can. */
bool cuda_absorb_add(struct cuda_step *step, const struct infer_node *add);

/* reductions.c: pools, MEAN, SOFTMAX and ARG_MAX. */
struct cuda_step cuda_reduction_step(const struct infer_node *node, struct tg_buffer *constants);

/* elementwise.c. A constant is the same for every frame. */
struct cuda_step cuda_pair_step(const struct infer_node *node, const bool is_constant[2],
                                struct tg_buffer *constants);
struct cuda_step cuda_concatenate_step(const struct infer_node *node, size_t input,
                                       uint32_t output_start, bool is_constant);
struct cuda_step cuda_unary_step(const struct infer_node *node, struct tg_buffer *constants);

/* step.c */

/* Returns zeroed room, which lasts until the next call. */
void *cuda_add_table(struct tg_buffer *constants, size_t size, cuda_table *table);
cuda_table cuda_copy_table(struct tg_buffer *constants, const void *data, size_t size);

struct cuda_step cuda_step_of(const struct infer_node *node, enum cuda_kernel kernel, size_t items);
struct cuda_divisor cuda_divisor_of(size_t value);
struct cuda_range cuda_range_of(const struct infer_node *node);
struct cuda_range cuda_stored_range_of(const struct infer_node *node); /* as a pool has it */
struct cuda_window cuda_window_of(const struct infer_node *node, const struct infer_window *window);
struct cuda_sum cuda_sum_of(const struct infer_node *node, size_t first_input);
