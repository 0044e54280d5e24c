/* packing.h - a filter's weights, biases and multipliers, in the forms that kernels.h describes. */
#pragma once

#include "agents/infer/cpu/step.h"

/* The lists of a struct cpu_channels, while they are being filled. */
struct cpu_packing {
    const struct cpu_step *step;
    int32_t *biases;
    int32_t *mantissas;
    int32_t *exponents;
    bool rectifies;
};

struct cpu_packing cpu_packing_start(const struct cpu_step *step, size_t lanes,
                                     struct tg_arena *arena);

/* Gives a lane to an output channel. Its weights go to `weights` in groups that are `step` elements
 * apart, up to a multiple of the group. */
void cpu_pack_channel(struct cpu_packing *packing, size_t lane, size_t channel, void *weights,
                      size_t step);

struct cpu_channels cpu_packing_end(const struct cpu_packing *packing);

/* Weights are padded to whole vectors, so a vast filter of few channels could fill the memory. */
static inline bool cpu_packs_well(const struct infer_node *node, size_t lanes, size_t channels)
{
    return lanes <= 4 * channels ||
           (uint64_t)lanes * (uint64_t)node->filter.depth <= CPU_SCRATCH_LIMIT;
}

static inline size_t cpu_operand_bytes(const struct cpu_kernels *kernels)
{
    return kernels->widen ? sizeof(int16_t) : 1;
}

/* What the kernels must still subtract from each packed weight. */
static inline int cpu_weight_offset(const struct cpu_step *step)
{
    const struct infer_node *node = step->node;
    return step->kernels->widen
               ? 0
               : node->filter.weight_zero_point + infer_lift(node->inputs[0]) - 128;
}
