/* split.h - a graph cut into steps, each of which runs on the core or on the CPU.
 *
 * The core takes every stretch of nodes that it can compute and that has multiply-accumulates; for
 * the other stretches, moving the tensors would cost more than the work. */
#pragma once

#include "agents/infer/backend.h"
#include "agents/infer/peakshift/compiler.h"
#include "common/array.h"

typedef TG_ARRAY(const struct infer_tensor *) split_tensors;

struct split_step {
    size_t first; /* of the graph's nodes */
    size_t count;

    struct peakshift_program *program; /* NULL on the CPU */
    size_t block;                      /* where the program lies in the board's memory */

    /* On the CPU: what the nodes read from earlier steps, and make for later ones. */
    split_tensors inputs;
    split_tensors outputs;
};

struct split {
    const struct infer_graph *graph;
    const char **reasons; /* for each node, why it is on the CPU; NULL on the core */
    TG_ARRAY(struct split_step) steps;

    size_t memory_bytes; /* of all the programs */
    uint64_t cycles;     /* predicted, on the reference bus */
    double core_share;   /* of the multiply-accumulates */
    char *on_cpu;        /* for the user: "input layer, softmax" */
};

/* The graph is borrowed. One that no board could hold is left wholly to the CPU. */
struct split *split_create(const struct infer_graph *graph, enum infer_input_layer input_layer);

/* One step, on the CPU, because the programs need more of a board's memory than it has. */
struct split *split_create_for_cpu(const struct split *too_large, size_t memory_bytes);

/* A quick estimate of split_create()'s cycles. */
uint64_t split_sketch_cycles(const struct infer_graph *graph, enum infer_input_layer input_layer);

void split_destroy(struct split *split); /* Accepts NULL. */
