/* int8_network.h - a network rounded to 8-bit integers, for actors (ActorQ; Krishnan et al., 2022).
 *
 * A layer's weights share the scale max|w| / 127, and each sample's inputs to a layer are rounded
 * likewise. Products are summed in 32 bits. Biases stay floats. */
#pragma once

#include "agents/rl/distributed/wire.h"
#include "agents/rl/network.h"

/* Appends the network, rounded. For each layer: the scale, the biases, a byte for each weight. */
void int8_network_put(struct tg_buffer *out, const struct network *network);

struct int8_network;

/* With room for `capacity` samples at once. */
struct int8_network *int8_network_create(const struct network_shape *shape, size_t capacity);
void int8_network_destroy(struct int8_network *network); /* Accepts NULL. */

void int8_network_get(struct int8_network *network, struct wire *in);

/* As network_forward(). */
void int8_network_forward(struct int8_network *network, const float *inputs, size_t count,
                          float *outputs);
