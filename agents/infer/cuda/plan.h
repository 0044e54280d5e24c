/* plan.h - a graph as launches of kernels, and where its tensors lie. Making one needs no GPU.
 *
 * A node without a kernel is left to the CPU, and so is whatever depends on it. So the GPU does all
 * of its part first, and a frame crosses the bus once each way. */
#pragma once

#include "agents/infer/cuda/step.h"
#include "common/array.h"

enum cuda_home {
    CUDA_ON_GPU,
    CUDA_CONSTANT,
    CUDA_ON_CPU,
};

struct cuda_place {
    enum cuda_home home;
    void *elements; /* one frame's, on the host; NULL if it needs none */

    /* Among the constants; or else in a batch's memory, once multiplied by its most frames. */
    uint64_t offset;
    struct cuda_place *owner; /* itself, or the earlier tensor that has the same bytes */
    uint64_t size;            /* 0 until it has an offset */
    size_t readers;
    size_t last_step;
};

struct cuda_plan {
    const struct infer_graph *graph;
    struct cuda_place *places; /* by tensor id */
    TG_ARRAY(struct cuda_step) steps;
    struct tg_buffer constants;
    uint64_t frame_bytes; /* of the GPU's memory */

    TG_ARRAY(const struct infer_tensor *) downloads;
    TG_ARRAY(const struct infer_node *) cpu_nodes;
    struct tg_buffer on_cpu; /* their names, for the user */
    struct tg_arena arena;
};

bool cuda_has_kernel(const struct infer_node *node);

void cuda_plan_init(struct cuda_plan *plan, const struct infer_graph *graph); /* Borrows it. */
void cuda_plan_fini(struct cuda_plan *plan);

/* With the downloads' elements in their places, does the CPU's part and gives the outputs. */
void cuda_plan_finish(const struct cuda_plan *plan, void *const *outputs);
