/* network.h - a multilayer perceptron: dense layers with an activation between them.
 *
 * The parameters are one array, so that an optimiser, a file or a broadcast need not know the
 * shape. They go layer by layer and unit by unit: a unit's weights, then its bias. */
#pragma once

#include <stddef.h>

#include "common/rng.h"

enum {
    NETWORK_MAX_LAYERS = 8,
    NETWORK_MAX_WIDTH = 16384
};

enum network_activation {
    NETWORK_RELU,
    NETWORK_SINE, /* for hyperdimensional policies; it has no backward pass */
};

struct network_shape {
    size_t layer_count;
    size_t widths[NETWORK_MAX_LAYERS + 1]; /* of the input, then of each layer */
    enum network_activation activation;
};

struct network {
    struct network_shape shape;
    size_t parameter_count;
    float *parameters;
};

/* Of parameters. */
static inline size_t network_layer_size(const struct network_shape *shape, size_t layer)
{
    return (shape->widths[layer] + 1) * shape->widths[layer + 1];
}

static inline size_t network_output_count(const struct network_shape *shape)
{
    return shape->widths[shape->layer_count];
}

size_t network_parameter_count(const struct network_shape *shape);

void network_init(struct network *network, const struct network_shape *shape); /* All zero. */
void network_fini(struct network *network);

/* He initialisation, with the last layer's weights multiplied by `output_gain`. */
void network_randomise(struct network *network, double output_gain, struct tg_rng *rng);

/* Room to run a network on up to `capacity` samples at once. It borrows the network, and sees
 * changes to its parameters. Inputs and outputs have one row for each sample. */
struct network_pass;

struct network_pass *network_pass_create(const struct network *network, size_t capacity);
void network_pass_destroy(struct network_pass *pass); /* Accepts NULL. */

void network_forward(struct network_pass *pass, const float *inputs, size_t count, float *outputs);

/* The largest magnitude among a layer's outputs in the latest network_forward(). */
float network_largest_output(const struct network_pass *pass, size_t layer);

/* Given a loss's derivatives by the outputs of the latest network_forward(), overwrites `gradient`
 * with its derivatives by the parameters. */
void network_backward(struct network_pass *pass, const float *output_gradient, float *gradient);
