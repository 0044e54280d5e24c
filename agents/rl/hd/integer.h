/* integer.h - HDQL's model with no floating point, which the FPGA's core equals bit for bit.
 * docs/hdql-core.md derives the formats. Every array is laid out as the core loads it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    INTEGER_LANES = 16,       /* dimensions in a chunk */
    INTEGER_GROUP_INPUTS = 4, /* inputs in a group */
    INTEGER_SINES = 256,
    INTEGER_AMPLITUDE = 127,     /* a feature of 1 */
    INTEGER_FEATURE_SHIFT = 7,   /* which is nearly 2^7 */
    INTEGER_FRACTION = 12,       /* bits, in inputs, weights and readouts */
    INTEGER_RATIO_FRACTION = 16, /* bits, in the discount and the rate */
    INTEGER_RATIO_BITS = 17,     /* unsigned */
    INTEGER_VALUE_BITS = 25,     /* signed: readouts, values and errors saturate there */
    INTEGER_GAIN_BITS = 24,
};

struct integer_settings {
    size_t chunks;
    size_t groups;
    size_t actions;
    unsigned shift; /* from a dot product to a value */
    uint32_t discount;
    uint32_t rate;
};

struct integer_model {
    struct integer_settings settings;
    int16_t *weights; /* in turns: [chunk][group][lane][input] */
    int32_t *current; /* M: [action][dimension][cosine, sine] */
    int32_t *target;  /* T, likewise */

    int8_t *features;
    int8_t sines[INTEGER_SINES];
};

/* A state is `groups` groups of inputs. The reward is in the units of a value. */
struct integer_transition {
    const int16_t *before;
    const int16_t *after;
    size_t action;
    int32_t reward;
    bool terminated;
};

struct integer_choice {
    uint32_t action;
    int32_t value;
};

/* The weights and the readouts start at zero. */
void integer_init(struct integer_model *model, const struct integer_settings *settings);
void integer_fini(struct integer_model *model);

size_t integer_weight_count(const struct integer_settings *settings);
size_t integer_readout_count(const struct integer_settings *settings); /* elements of M, or of T */

/* The action of the highest value under M; the first of equals. */
struct integer_choice integer_choose(struct integer_model *model, const int16_t *state);
void integer_learn(struct integer_model *model, const struct integer_transition *transition);
void integer_refresh(struct integer_model *model); /* Copies M to T. */
