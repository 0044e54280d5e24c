/* backend.h - one way to run a graph.
 *
 * Every back end gives the same bytes as the reference back end, for every graph that it accepts
 * and every input. */
#pragma once

#include "agents/infer/graph.h"
#include "common/error.h"

/* What the job was granted. Zeroed, it means one thread. */
struct infer_grant {
    unsigned threads;
};

/* One input and its results: the elements of graph->input, and room in outputs[i] for those of
 * graph->outputs[i]. */
struct infer_frame {
    const void *input;
    void *const *outputs;
};

struct infer_backend {
    const char *name;
    const char *device; /* the type of device that it runs on: "cpu", "gpu" or "fpga" */

    /* The number of frames in a call beyond which it gets no faster for each. */
    size_t batch;

    /* Does all that does not depend on the input, and returns an engine for run(). The graph is
     * borrowed, and must outlive the engine unchanged. */
    void *(*create)(const struct infer_graph *graph, const struct infer_grant *grant,
                    struct tg_error *err);

    /* Takes any number of frames. An engine takes one call at a time. */
    int (*run)(void *engine, const struct infer_frame *frames, size_t count, struct tg_error *err);

    void (*destroy)(void *engine); /* Accepts NULL. */
};

extern const struct infer_backend infer_reference_backend;
