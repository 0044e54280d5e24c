/* compiler.h - turns consecutive nodes of a graph into a program for the peak-shift core.
 *
 * A program works in one block of memory, and holds only offsets into it:
 *
 *     0                 image_bytes                  memory_bytes
 *     | weights, descriptors | inputs, outputs and scratch |
 *
 * To run it, copy the image to the start of a block that is aligned to PEAKSHIFT_ALIGNMENT, pack
 * the inputs, start the core, and unpack the outputs. A run leaves the image as it was, may
 * overwrite the inputs, and does not depend on what the rest of the block held. */
#pragma once

#include "agents/infer/graph.h"
#include "common/error.h"

enum {
    PEAKSHIFT_ALIGNMENT = 4096,
    PEAKSHIFT_CLOCK_HZ = 300000000, /* assumed: the design has not been through Vivado */
};

/* Which operand of a dense layer waits while the other passes by. */
enum peakshift_order {
    PEAKSHIFT_ORDER_SHIFTING,       /* whichever suits each layer: peak shift */
    PEAKSHIFT_ORDER_HOLD_FEATURES,  /* up to a RAM bank of features meets all the weights */
    PEAKSHIFT_ORDER_HOLD_WEIGHTS,   /* up to a RAM bank of weights meets all the features */
    PEAKSHIFT_ORDER_NAIVE_FEATURES, /* as the two above, but holding only one array load */
    PEAKSHIFT_ORDER_NAIVE_WEIGHTS,
};

/* A bit for each of the four AXI ports that a stream uses. Features and weights take one or two,
 * residuals one, and outputs up to four. */
struct peakshift_ports {
    uint8_t features;
    uint8_t weights;
    uint8_t residuals;
    uint8_t outputs;
};

/* Zeroed, these give the fastest program. The first two exist for ablations. */
struct peakshift_options {
    enum peakshift_order order;
    struct peakshift_ports ports; /* for every layer; zeroed, each layer gets its own */
    int burst_beats;              /* the longest burst, up to 256; 0 means 256 */

    /* Only for a quick, slightly high figure of the cycles: no tiling is tuned, and there is no
     * image. */
    bool sketch;
};

/* Where a tensor lies in the block. Only peakshift_pack() and peakshift_unpack() need know how. */
struct peakshift_buffer {
    const struct infer_tensor *tensor;
    size_t offset;
    size_t bytes;

    /* If not NULL, the only reader: a convolution of so few channels that they would leave most of
     * the array idle. The buffer then holds, for each of its outputs, the bytes under its window.
     */
    const struct infer_node *gathered_for;
};

/* What was decided for one node. */
struct peakshift_layer {
    const struct infer_node *node;
    const char *method; /* "hold features", "hold weights", "one pass", "fused" or "in place" */
    size_t tiles;       /* 0 for the last two methods, which cost nothing of their own */
    struct peakshift_ports ports;
    uint64_t cycles; /* predicted, from the end of the layer before; they add up to the whole */
    uint64_t read_bytes;
    uint64_t written_bytes;
};

struct peakshift_program {
    uint8_t *image;
    size_t image_bytes;
    size_t memory_bytes;      /* for the core's SIZE register; a multiple of PEAKSHIFT_ALIGNMENT */
    size_t descriptor_offset; /* for PROGRAM */
    size_t descriptor_bytes;  /* for LENGTH; 0 if the nodes only rename a tensor */

    struct peakshift_buffer *inputs; /* what the nodes read and do not make, constants included */
    size_t input_count;
    struct peakshift_buffer *outputs; /* what they make for later nodes or the graph's outputs */
    size_t output_count;

    struct peakshift_layer *layers; /* one for each node */
    size_t layer_count;

    uint64_t cycles;          /* predicted, on the reference bus */
    uint64_t read_bytes;      /* exact, descriptors included */
    uint64_t written_bytes;   /* exact */
    uint64_t refetched_bytes; /* the part of read_bytes that a layer had already read */
};

/* NULL if the core computes the node exactly; otherwise why not, as a static phrase. */
const char *peakshift_refusal(const struct infer_node *node);

/* Compiles `count` nodes from graph->nodes[first] on, none of which may have a refusal. The graph
 * must outlive the program. Fails if the options are invalid or the block would pass 2 GiB. */
struct peakshift_program *peakshift_compile(const struct infer_graph *graph, size_t first,
                                            size_t count, const struct peakshift_options *options,
                                            struct tg_error *err);
void peakshift_program_destroy(struct peakshift_program *program); /* Accepts NULL. */

/* Between a tensor's elements and its buffer. `memory` is the start of the block. */
void peakshift_pack(const struct peakshift_buffer *buffer, const void *elements, void *memory);
void peakshift_unpack(const struct peakshift_buffer *buffer, const void *memory, void *elements);
