/* adam.h - the Adam optimiser (Kingma and Ba, 2015) and gradient clipping, on plain arrays. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "agents/rl/checkpoint.h"

struct adam {
    size_t count; /* of parameters */
    uint64_t steps;
    float *mean;        /* moving averages of the gradient */
    float *mean_square; /* and of its square */
};

void adam_init(struct adam *adam, size_t count);
void adam_fini(struct adam *adam);
void adam_checkpoint(struct adam *adam, struct checkpoint *checkpoint, const char *part);

/* Moves the parameters against the gradient, each by about `rate` at most. */
void adam_step(struct adam *adam, float *parameters, const float *gradient, float rate);

/* Scales the gradient down, if need be, to a Euclidean length of `max_norm`. */
void gradient_clip(float *gradient, size_t count, float max_norm);
