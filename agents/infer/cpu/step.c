#include "agents/infer/cpu/step.h"

#include <string.h>

#include "agents/infer/reference/reference.h"

void *cpu_allocate(struct tg_arena *arena, size_t size)
{
    uint8_t *start = tg_arena_calloc(arena, CPU_LINE + size + CPU_SLACK, 1);
    return start + (-(uintptr_t)start & (CPU_LINE - 1));
}

/* Scratch memory holds the list of inputs, and then a signed copy of each that is int8. */
static void run_reference(const struct cpu_step *step, const struct cpu_call *call)
{
    const struct infer_node *node = step->node;
    const void **inputs = (const void **)call->scratch;
    uint8_t *copy = (uint8_t *)(inputs + node->input_count);
    for (size_t i = 0; i < node->input_count; i++) {
        inputs[i] = cpu_input(step, call, i);
        if (infer_lift(node->inputs[i])) {
            infer_convert(node->inputs[i], copy, inputs[i]);
            inputs[i] = copy;
            copy += infer_tensor_bytes(node->inputs[i]);
        }
    }
    reference_run_node(node, inputs, call->output);
    if (infer_lift(node->output))
        infer_convert(node->output, call->output, call->output);
}

static void prepare_reference(struct cpu_step *step)
{
    const struct infer_node *node = step->node;
    step->run = run_reference;
    step->scratch_bytes = node->input_count * sizeof(void *);
    for (size_t i = 0; i < node->input_count; i++)
        if (infer_lift(node->inputs[i]))
            step->scratch_bytes += infer_tensor_bytes(node->inputs[i]);
}

static cpu_prepare_fn *const preparers[] = {
    [INFER_CONV] = cpu_prepare_conv,
    [INFER_DEPTHWISE] = cpu_prepare_depthwise,
    [INFER_FULLY_CONNECTED] = cpu_prepare_conv,
    [INFER_ADD] = cpu_prepare_pair,
    [INFER_AVERAGE_POOL] = cpu_prepare_pool,
    [INFER_MAX_POOL] = cpu_prepare_pool,
    [INFER_MEAN] = cpu_prepare_mean,
    [INFER_REQUANTIZE] = cpu_prepare_lookup,
    [INFER_MULTIPLY] = cpu_prepare_pair,
    [INFER_LOOKUP] = cpu_prepare_lookup,
    [INFER_LOOKUP_PAIR] = cpu_prepare_pair,
    [INFER_GATHER] = cpu_prepare_gather,
    [INFER_CONCATENATE] = cpu_prepare_concatenate,
    [INFER_INTERPOLATE] = cpu_prepare_interpolate,
    [INFER_QUANTIZE] = cpu_prepare_quantize,
    [INFER_ARG_MAX] = cpu_prepare_arg_max,
};

struct cpu_step cpu_step_of(const struct infer_node *node, const struct cpu_kernels *kernels,
                            struct tg_arena *arena)
{
    struct cpu_step step = {.node = node, .kernels = kernels, .units = 1};
    if (infer_keeps_bytes(node))
        return step;
    cpu_prepare_fn *prepare = node->op < TG_COUNT(preparers) ? preparers[node->op] : NULL;
    if (!prepare || !prepare(&step, arena))
        prepare_reference(&step);
    return step;
}
