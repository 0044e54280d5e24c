/* graph.h - seeded graphs with odd shapes and extreme values, on which to compare a back end
 * with the reference. They serve the tests, also under qemu, and a GPU's self-test.
 *
 *     for (uint64_t seed = 0; seed < 200; seed++) {
 *         struct infer_graph graph = random_graph(seed, &(struct random_limits){0});
 *         int status = random_compare(&backend, &(struct infer_grant){0}, &graph, 2, &err);
 *         cr_assert_eq(status, 0, "seed %" PRIu64 ": %s", seed, err.message);
 *         infer_graph_fini(&graph);
 *     }
 */
#pragma once

#include "agents/infer/backend.h"

/* Zeroed, it allows everything. */
struct random_limits {
    uint64_t ops; /* 1 << op for each that may appear */
    int nodes;    /* the most in a graph; 6 by default */
    int side;     /* the most rows and columns of the input; 13 by default */
    int channels; /* the most of a filter's output and of the input; 70 by default */

    /* Only what MobileNets have: a batch of one, square windows of 1 or 3, strides of 1 or 2, and
     * no dilation, groups, depth multipliers or broadcasting. */
    bool plain_shapes;

    /* No multiplier of a filter reaches 1, no sum wraps, and int8 weights have no zero point. */
    bool plain_values;

    bool full_channels; /* always the most, so that layers can be added to each other */

    /* Also a float32 input, and outputs that are float32 and an ARG_MAX. */
    bool wide_ends;
};

/* The same on every machine. For the caller to pass to infer_graph_fini(). */
struct infer_graph random_graph(uint64_t seed, const struct random_limits *limits);

/* Runs that many frames of noise through a new engine in one call, and then the first of them
 * again. Fails if the back end does, or with the place of the first byte that differs from the
 * reference's. Takes any graph. */
int random_compare(const struct infer_backend *backend, const struct infer_grant *grant,
                   const struct infer_graph *graph, size_t frame_count, struct tg_error *err);
