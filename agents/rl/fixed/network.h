/* network.h - a ReLU network in fixed point, for one sample at a time.
 *
 * Its parameters are in the order of a `struct network`. At first its activations have 32 bits, and
 * it records how large they get. Once narrowed, each hidden layer's are rounded to 16 bits, with
 * the binary point that its record calls for. Weights and gradients stay at 32 bits, and sums
 * have 64.
 */
#pragma once

#include <stdbool.h>

#include "agents/rl/fixed/number.h"
#include "agents/rl/network.h"

struct fixed_network {
    struct network_shape shape;
    size_t parameter_count;
    fixed *parameters;

    bool is_narrow;
    fixed largest[NETWORK_MAX_LAYERS]; /* of each hidden layer's outputs, until it is narrow */

    /* Indexed like the shape's widths: the latest sample's values, and derivatives by them. */
    fixed *values[NETWORK_MAX_LAYERS + 1];
    fixed *deltas[NETWORK_MAX_LAYERS + 1];
    /* Wide sums. They are unsigned so that a run that diverges wraps, the same on every machine. */
    uint64_t *delta_sums;
    uint64_t *gradient_sums;
};

void fixed_network_init(struct fixed_network *network, const struct network_shape *shape);
void fixed_network_fini(struct fixed_network *network);

/* He initialisation, with the last layer's weights multiplied by `output_gain`. */
void fixed_network_randomise(struct fixed_network *network, fixed output_gain, struct tg_rng *rng);

/* The outputs last until the next call. */
const fixed *fixed_network_forward(struct fixed_network *network, const fixed *inputs);

/* Given a loss's derivatives by the latest outputs, adds those by the parameters to a sum. The
 * rounding of activations is treated as if it were not there. */
void fixed_network_backward(struct fixed_network *network, const fixed *output_gradient);

/* Gives that sum divided by `count`, and starts a new one. */
void fixed_network_take_gradient(struct fixed_network *network, size_t count, fixed *gradient);
