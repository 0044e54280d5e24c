/* rig.h - runs graphs through the compiler and the Verilated core, against the reference back end.
 */
#pragma once

#include <criterion/criterion.h>

#include "agents/infer/peakshift/core.h"
#include "agents/infer/random/builder.h"

#define TIMEOUT_S 3000 /* enough for `make test-core-long` */

extern struct board *board;

void rig_open(const char *spec_format, ...) TG_PRINTF(1, 2);
void rig_fini(void); /* Closes the board, and frees the net. */

/* Sums over the stretches of nodes that the core takes. */
struct outcome {
    size_t nodes;
    uint64_t cycles;
    uint64_t predicted;
    uint64_t refetched_bytes;
};

/* Runs each stretch on noise, in memory that is full of noise. Asserts that its outputs are the
 * reference's, that its image is unchanged, and that it moved the bytes that the compiler said. */
struct outcome rig_check(const struct infer_graph *graph, struct peakshift_options options,
                         const char *name);

/* One graph at a time, of chosen shapes and seeded values. Each call appends a node that reads the
 * latest tensor, and makes its output the graph's. */
extern struct infer_graph net;

const struct infer_tensor *net_input(enum infer_type type, int batch, int rows, int columns,
                                     int channels);

/* With SAME padding. 0 channels make it depthwise. */
const struct infer_tensor *net_filter(int channels, int rows, int columns, int stride);
const struct infer_tensor *net_average(int rows, int columns); /* side by side, without padding */
const struct infer_tensor *net_add(const struct infer_tensor *other);
