/* step.h - one node of a graph, made ready to run in parts.
 *
 * Tensors are lifted, as lifted.h says. Each, and scratch memory, starts on a cache line and is
 * followed by CPU_SLACK bytes that may be read. */
#pragma once

#include "agents/infer/cpu/kernels.h"
#include "agents/infer/lifted.h"
#include "common/macros.h"

enum {
    CPU_LINE = 64,
    CPU_SCRATCH_LIMIT = 1 << 26, /* A node that would need more is left to the reference. */
};

/* One thread's part of a step. */
struct cpu_call {
    uint8_t *const *elements; /* by tensor id */
    uint8_t *output;
    uint8_t *scratch; /* the thread's own; it holds anything at first */
    size_t first;     /* the units to do */
    size_t end;
};

struct cpu_step {
    const struct infer_node *node;
    const struct cpu_kernels *kernels;

    /* NULL if the output has the very bytes of the first input. */
    void (*run)(const struct cpu_step *step, const struct cpu_call *call);
    const void *state;
    size_t units; /* parts that can be done side by side; 1 at first */
    size_t scratch_bytes;
};

/* Fills in the rest of a step that has its node and kernels, with state from the arena. Returns
 * false, with the step unchanged, if it has no way to run that form of the node. */
typedef bool cpu_prepare_fn(struct cpu_step *step, struct tg_arena *arena);

cpu_prepare_fn cpu_prepare_conv;
cpu_prepare_fn cpu_prepare_depthwise;
cpu_prepare_fn cpu_prepare_pool;
cpu_prepare_fn cpu_prepare_mean;
cpu_prepare_fn cpu_prepare_arg_max;
cpu_prepare_fn cpu_prepare_pair;
cpu_prepare_fn cpu_prepare_lookup;
cpu_prepare_fn cpu_prepare_quantize;
cpu_prepare_fn cpu_prepare_gather;
cpu_prepare_fn cpu_prepare_concatenate;
cpu_prepare_fn cpu_prepare_interpolate;

/* Takes any node, and leaves to the reference those that have no kernel here. */
struct cpu_step cpu_step_of(const struct infer_node *node, const struct cpu_kernels *kernels,
                            struct tg_arena *arena);

/* Zeroed, on a cache line, and followed by slack. */
void *cpu_allocate(struct tg_arena *arena, size_t size);

static inline size_t cpu_parts(size_t count, size_t part)
{
    return (count + part - 1) / part;
}

static inline size_t cpu_round_up(size_t count, size_t part)
{
    return cpu_parts(count, part) * part;
}

/* The room to give a buffer, so that the next is on a cache line again. */
static inline size_t cpu_room(size_t size)
{
    return cpu_round_up(size, CPU_LINE) + CPU_SLACK;
}

static inline struct cpu_range cpu_range_of(const struct infer_node *node)
{
    int lift = infer_lift(node->output);
    return (struct cpu_range){infer_lifted_zero(node->output), node->low + lift, node->high + lift};
}

static inline const uint8_t *cpu_input(const struct cpu_step *step, const struct cpu_call *call,
                                       size_t index)
{
    return call->elements[step->node->inputs[index]->id];
}
