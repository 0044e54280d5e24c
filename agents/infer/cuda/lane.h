/* lane.h - one batch at a time on its way through the GPU: a stream, its memory on both sides, and
 * the plan's launches as CUDA graphs. With several lanes, one's copies overlap the others' work. */
#pragma once

#include "agents/infer/backend.h"
#include "agents/infer/cuda/gpu.h"
#include "agents/infer/cuda/plan.h"

enum {
    LANE_MOST_FRAMES = 64
};

/* What the lanes share. */
struct cuda_program {
    const struct cuda_gpu *gpu;
    struct cuda_plan plan;
    cuda_address constants;
    size_t capacity; /* the most frames in a lane */
};

/* Zeroed, it has no stream or memory yet; its first batch gets them. */
struct cuda_lane {
    cuda_stream stream;
    cuda_address memory;
    void *pinned;                                 /* the inputs, and then each download */
    cuda_graph_exec graphs[LANE_MOST_FRAMES + 1]; /* by their frames */
    cuda_graph_exec latest;

    const struct infer_frame *frames; /* those under way; borrowed */
    size_t count;
};

uint64_t cuda_lane_pinned_bytes(const struct cuda_plan *plan); /* for each frame */
void cuda_lane_fini(struct cuda_lane *lane, const struct cuda_program *program);

/* The lane must be idle. It does not wait for the GPU. */
int cuda_lane_start(struct cuda_lane *lane, const struct cuda_program *program,
                    const struct infer_frame *frames, size_t count, struct tg_error *err);

/* Waits for its batch, if it has one, and fills in the outputs. It is then idle, even on failure.
 */
int cuda_lane_finish(struct cuda_lane *lane, const struct cuda_program *program,
                     struct tg_error *err);
