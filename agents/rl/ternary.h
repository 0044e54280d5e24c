/* ternary.h - weights that are only a sign, or a sign or zero, times one number for their layer.
 *
 * Such a layer needs additions where it had multiplications. Only the layers between hidden ones
 * are rounded: the first and the last are small and sensitive. Biases are kept too. */
#pragma once

#include <stdbool.h>

#include "agents/rl/network.h"
#include "common/error.h"

enum weight_kind {
    WEIGHTS_FLOAT,
    WEIGHTS_TERNARY,
    WEIGHTS_BINARY,
};

extern const char *const weight_kind_names[]; /* It ends in NULL. */

static inline bool weights_are_rounded(const struct network_shape *shape, size_t layer)
{
    return layer > 0 && layer + 1 < shape->layer_count;
}

/* Refuses a network that would have no layer to round. */
int weights_check(enum weight_kind kind, size_t hidden_layers, struct tg_error *err);

/* Sets the network's parameters from `exact`. Rounding them again would change nothing. */
void weights_round(struct network *network, enum weight_kind kind, const float *exact);
