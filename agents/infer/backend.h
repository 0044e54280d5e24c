/* backend.h - one way to run a graph.
 *
 * Every back end gives the same bytes as the reference back end, for every graph that it accepts
 * and every input. */
#pragma once

#include "agents/infer/graph.h"
#include "common/error.h"

struct infer_backend {
    const char *name;
    const char *device; /* the type of device that it runs on: "cpu", "gpu" or "fpga" */

    /* Does all that does not depend on the input, and returns an engine for run(). The graph is
     * borrowed, and must outlive the engine unchanged. */
    void *(*create)(const struct infer_graph *graph, struct tg_error *err);

    /* Reads the elements of graph->input, and writes those of graph->outputs[i] to outputs[i].
     * An engine takes one call at a time. */
    int (*run)(void *engine, const void *input, void *const *outputs, struct tg_error *err);

    void (*destroy)(void *engine); /* Accepts NULL. */
};

extern const struct infer_backend infer_reference_backend;
