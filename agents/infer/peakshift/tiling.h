/* tiling.h - cuts a kernel into tiles that fit the RAM banks, and schedules them.
 *
 * A band is some output rows, with the input under them. A group is some output blocks, with their
 * weights. A dense kernel meets every band with every group, and peak shift is the choice of which
 * loop is outside. Whatever the inner loop needs stays on chip if it is no more than two banks:
 *
 *     hold features   for each band, for each group    early layers, which have few weights
 *     hold weights    for each group, for each band    late layers, which have few pixels
 *
 * A depthwise kernel passes over its planes once, several at a time if they are small. */
#pragma once

#include "agents/infer/peakshift/compiler.h"
#include "agents/infer/peakshift/kernel.h"
#include "agents/infer/peakshift/schedule.h"

/* With every knob at 0, each piece is as large as its bank. A piece here is a band, or the planes
 * of a depthwise kernel that are loaded together. */
enum tiling_knob {
    TILING_HOLD_WEIGHTS, /* 0 or 1 */
    TILING_PIECE,        /* pieces are halved this many times */
    TILING_RAMP,         /* and the first this many times more, to start the array sooner */
    TILING_GROWTH,       /* each piece after it doubles once, and this many times more */
    TILING_GROUP,        /* groups are halved this many times */
    TILING_TILE,         /* and so is the most that one tile may store */
    TILING_KNOBS,
};

/* A kernel, where its operands are, and how it is cut. */
struct stage {
    struct kernel kernel;
    struct place weights;
    struct place *input;
    struct place *residual;
    struct place *output;

    int knobs[TILING_KNOBS];
    bool naive; /* if the inner operand passes one bank, hold only one array load of the outer */
    struct peakshift_ports ports;
    uint8_t last_output_ports; /* for the last tile, which the next layer may be waiting for */
};

/* Returns the bytes that the stage read more than once. */
uint64_t tiling_schedule(const struct stage *stage, struct schedule *schedule);

/* In planner.c: sets every stage's knobs and ports. */
void tiling_plan(struct stage *stages, size_t count, const struct peakshift_options *options);
