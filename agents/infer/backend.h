/* backend.h - one way to run a graph.
 *
 * Every back end gives the same bytes as the reference back end, for every graph that it accepts
 * and every input. */
#pragma once

#include "agents/infer/graph.h"
#include "common/error.h"

/* Where the first filter runs when the rest is on an FPGA's core. */
enum infer_input_layer {
    INFER_INPUT_LAYER_AUTO,
    INFER_INPUT_LAYER_CPU,
    INFER_INPUT_LAYER_CORE,
};

/* What the job was granted, and how to use it. Zeroed, it means one thread. */
struct infer_grant {
    unsigned threads;
    enum infer_input_layer input_layer;
    double device_share; /* of a GPU's memory; 0 is all of it */
};

/* One input and its results: the elements of graph->input, and room in outputs[i] for those of
 * graph->outputs[i]. */
struct infer_frame {
    const void *input;
    void *const *outputs;
};

/* What a device measured for each frame of a call. Zero is unknown. */
struct infer_figures {
    double cycles;     /* of an FPGA's core */
    double core_share; /* of the multiply-accumulates, from 0 to 1 */
    double energy_j;
    const char *on_cpu; /* what the device left to the CPU, for the user; the engine owns it */
    bool simulated;
};

/* From create() or run(), the codes ENODEV and EIO mean that the device is at fault, so that the
 * inputs go to another. Any other code fails the inputs. */
struct infer_backend {
    const char *name;
    const char *device; /* the type of device that it runs on, as `--on` names it */
    const char *shape;  /* what a job asks for, as `--on` takes it; NULL if `device` says it all */

    /* The number of frames in a call beyond which it gets no faster for each. A back end for CPUs
     * is given that many for each thread. */
    size_t batch;

    /* Whether it can run the graph, and if not, why. This is also asked where a job is submitted,
     * so it must not look for the device. NULL accepts every graph. */
    int (*accepts)(const struct infer_graph *graph, struct tg_error *err);

    /* Whether the device itself can compute the node, rather than leave it to its CPU. NULL if it
     * computes them all. */
    bool (*computes)(const struct infer_node *node);

    /* The seconds that a real device should take for a frame, or 0. It too must not look for the
     * device. May be NULL. */
    double (*expect)(const struct infer_graph *graph, const struct infer_grant *grant);

    /* Does all that does not depend on the input, and returns an engine for run(). The graph is
     * borrowed, and must outlive the engine unchanged. */
    void *(*create)(const struct infer_graph *graph, const struct infer_grant *grant,
                    struct tg_error *err);

    /* Takes any number of frames. An engine takes one call at a time. */
    int (*run)(void *engine, const struct infer_frame *frames, size_t count, struct tg_error *err);

    /* Of the latest run(). May be NULL. */
    struct infer_figures (*figures)(const void *engine);

    void (*destroy)(void *engine); /* Accepts NULL. */
};

extern const struct infer_backend infer_cpu_backend;
extern const struct infer_backend infer_cuda_backend;
extern const struct infer_backend infer_onnx_backend;
extern const struct infer_backend infer_peakshift_backend;
extern const struct infer_backend infer_reference_backend;
