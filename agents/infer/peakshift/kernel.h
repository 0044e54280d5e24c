/* kernel.h - a node as the one thing that the core computes: a convolution, dense or depthwise,
 * and perhaps a residual ADD after it.
 *
 * A fully connected layer is a dense convolution. So is one with groups or a depth multiplier, with
 * weights of zero between the groups. A pool, a mean and an ADD on its own are depthwise, with the
 * same weight everywhere. */
#pragma once

#include "agents/infer/graph.h"
#include "agents/infer/peakshift/layout.h"

struct kernel {
    const struct infer_node *node;
    const struct infer_tensor *input;
    const struct infer_tensor *output;
    const struct infer_node *add; /* with `residual`, or NULL */
    const struct infer_tensor *residual;

    /* A flat kernel reads only the pixel that it writes. Its pixels, of all images together, are
     * laid out as rows of one beat, which a tile then joins into one row. */
    bool flat;
    struct layout in;
    struct layout out;
    struct infer_window window;
    int row_unit; /* a tile begins at a multiple of this many output rows */

    bool depthwise;
    int taps_per_step; /* neighbouring columns */
    int steps;         /* of the array, behind one result */

    int gain; /* if not 0, every weight; then all blocks share their rows */
    struct infer_multiplier multiplier; /* with a gain */

    struct core_layer layer;
};

/* Returns NULL, or why the core cannot compute the node. Not for INFER_RESHAPE. */
const char *kernel_init(struct kernel *kernel, const struct infer_node *node);

/* Reads its input as layout_of_windows(), if that at least halves the array's work. Only the CPU
 * can lay a tensor out so. */
bool kernel_gather(struct kernel *kernel);

/* Takes on an ADD of the kernel's output and another tensor, if the core can. */
bool kernel_fuse(struct kernel *kernel, const struct infer_node *add);
struct core_add kernel_add_descriptor(const struct kernel *kernel);

/* The most words of a plane that so many output rows read or write, wherever they begin. */
int kernel_input_words(const struct kernel *kernel, int rows);
int kernel_output_words(const struct kernel *kernel, int rows);

static inline int kernel_block_rows(const struct kernel *kernel)
{
    return CORE_PARAMETER_ROWS + kernel->steps;
}

static inline int kernel_output_room(const struct kernel *kernel)
{
    return kernel->add ? CORE_RESIDUAL_WORDS : CORE_OUTPUT_WORDS;
}

static inline struct core_multiplier kernel_multiplier(struct infer_multiplier multiplier)
{
    return (struct core_multiplier){multiplier.mantissa, (int8_t)multiplier.exponent};
}

/* In weights.c: each output block's rows, one block after another. */
size_t kernel_weight_bytes(const struct kernel *kernel);
void kernel_pack_weights(const struct kernel *kernel, uint8_t *rows);
