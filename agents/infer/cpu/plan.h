/* plan.h - a graph's steps, and where its tensors lie in the memory of a frame. */
#pragma once

#include "agents/infer/cpu/step.h"

struct cpu_plan {
    const struct infer_graph *graph;
    struct cpu_step *steps; /* one for each node */
    struct cpu_place *places;
    size_t frame_bytes;
    size_t scratch_bytes; /* enough for any step */
};

/* The plan lasts as long as the arena. */
struct cpu_plan cpu_plan_of(const struct infer_graph *graph, const struct cpu_kernels *kernels,
                            struct tg_arena *arena);

/* New memory for a frame. Returns the elements of each tensor, by its id. */
uint8_t **cpu_plan_frame(const struct cpu_plan *plan, struct tg_arena *arena);
