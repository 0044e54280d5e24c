#include "agents/infer/cpu/packing.h"

struct cpu_packing cpu_packing_start(const struct cpu_step *step, size_t lanes,
                                     struct tg_arena *arena)
{
    struct cpu_packing packing = {
        .step = step,
        .biases = cpu_allocate(arena, lanes * sizeof(int32_t)),
        .mantissas = cpu_allocate(arena, lanes * sizeof(int32_t)),
        .exponents = cpu_allocate(arena, lanes * sizeof(int32_t)),
        .rectifies = step->node->low == step->node->output->zero_point,
    };
    return packing;
}

/* Returns the sum of the weights less their zero point. */
static uint32_t pack_weights(const struct cpu_step *step, size_t channel, void *to, size_t apart)
{
    const struct infer_node *node = step->node;
    const struct infer_filter *filter = &node->filter;
    size_t depth = (size_t)filter->depth;
    size_t stride = node->op == INFER_DEPTHWISE ? (size_t)node->output->shape.dims[3] : 1;
    const uint8_t *from = filter->weights;
    from += node->op == INFER_DEPTHWISE ? channel : channel * depth;

    int lift = infer_lift(node->inputs[0]);
    int zero_point = filter->weight_zero_point + lift;
    /* A convolution subtracts the offset for its true depth only, a depthwise one for all taps. */
    int padding = node->op == INFER_DEPTHWISE ? zero_point : 128;
    size_t group = step->kernels->group;
    bool wide = step->kernels->widen;

    uint32_t sum = 0;
    for (size_t first = 0, at = 0; first < depth; first += group, at += apart) {
        for (size_t i = 0; i < group; i++) {
            bool real = first + i < depth;
            int weight = real ? from[(first + i) * stride] ^ lift : zero_point;
            sum += (uint32_t)(weight - zero_point);
            if (wide)
                ((int16_t *)to)[at + i] = (int16_t)(weight - zero_point);
            else
                ((int8_t *)to)[at + i] = (int8_t)((real ? weight : padding) - 128);
        }
    }
    return sum;
}

void cpu_pack_channel(struct cpu_packing *packing, size_t lane, size_t channel, void *weights,
                      size_t step)
{
    const struct infer_node *node = packing->step->node;
    uint32_t sum = pack_weights(packing->step, channel, weights, step);
    uint32_t input_zero_point = (uint32_t)infer_lifted_zero(node->inputs[0]);
    packing->biases[lane] =
        (int32_t)((uint32_t)node->filter.biases[channel] - input_zero_point * sum);

    struct infer_multiplier multiplier = node->filter.multipliers[channel];
    if (multiplier.mantissa == 0)
        multiplier.exponent = -1; /* A dead channel need not slow the others. */
    packing->mantissas[lane] = multiplier.mantissa;
    packing->exponents[lane] = multiplier.exponent;
    packing->rectifies &= multiplier.exponent < 0;
}

struct cpu_channels cpu_packing_end(const struct cpu_packing *packing)
{
    return (struct cpu_channels){packing->biases, packing->mantissas, packing->exponents,
                                 cpu_range_of(packing->step->node), packing->rectifies};
}
