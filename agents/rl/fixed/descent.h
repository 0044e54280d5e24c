/* descent.h - a fixed-point network with its optimiser: Adam, on averages of 64 bits. */
#pragma once

#include "agents/rl/checkpoint.h"
#include "agents/rl/fixed/network.h"

struct fixed_descent {
    struct fixed_network network;
    fixed *gradient;
    int64_t steps;
    int64_t *mean;        /* wide moving averages of the gradient */
    int64_t *mean_square; /* and of its square */
};

void fixed_descent_init(struct fixed_descent *descent, const struct network_shape *shape);
void fixed_descent_fini(struct fixed_descent *descent);
void fixed_descent_checkpoint(struct fixed_descent *descent, struct checkpoint *checkpoint,
                              const char *part);

/* Takes the mean gradient of the `count` samples that went backward since the last step, cuts it to
 * a length of `max_norm`, and moves each parameter against it by about `rate` at most. */
void fixed_descent_step(struct fixed_descent *descent, size_t count, fixed max_norm, fixed rate);
