/* curve.h - how a command's time follows the numbers in its arguments.
 *
 * The time is a product of up to three terms, each x^p or 1 + c x^p for one input x; the 1 is a
 * start-up cost. A term is kept only if it explains far more than chance would, so most numbers
 * have none. Runs come in groups, such as devices, that share the terms and differ by a factor.
 *
 * A zeroed curve is empty. The fit depends on the runs alone, not on when it was asked for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/array.h"
#include "policies/signature.h"

enum {
    CURVE_INPUTS = SIGNATURE_MAX_NUMBERS + 1,
    CURVE_NO_INPUT = CURVE_INPUTS,
    CURVE_RUNS = 24, /* the latest are kept, and the last of each group */
    CURVE_TERMS = 3,
};

struct curve_inputs {
    float values[CURVE_INPUTS]; /* none is negative */
};

struct curve_run {
    struct curve_inputs inputs;
    uint32_t group;
    float log_s;
    float level; /* its group's, as last fitted */
};

struct curve_term {
    uint32_t input;
    float power;
    float slope;     /* c; 0 for a plain power */
    float low, high; /* the range of x that it was fitted on */
};

struct curve {
    TG_ARRAY(struct curve_run) runs;
    bool is_fitted;
    uint32_t presumed; /* as last fitted */
    uint32_t term_count;
    struct curve_term terms[CURVE_TERMS];
    float variance; /* of the logarithm, around the curve */
};

void curve_fini(struct curve *curve);

void curve_add(struct curve *curve, const struct curve_inputs *inputs, uint32_t group,
               double log_s);

const struct curve_run *curve_last_run(const struct curve *curve, uint32_t group); /* or NULL */

/* Fits it if anything is new. The time is taken to be in proportion to the `presumed` input, unless
 * the runs say otherwise. False if no input matters; otherwise the calls below apply. */
bool curve_fit(struct curve *curve, uint32_t presumed);

/* The logarithm of the time is the sum of these two. A group without runs has the level NAN. */
double curve_shape(const struct curve *curve, const struct curve_inputs *inputs);
double curve_level(const struct curve *curve, uint32_t group);

/* Grows with the distance from the inputs that have run. */
double curve_variance(const struct curve *curve, const struct curve_inputs *inputs);
