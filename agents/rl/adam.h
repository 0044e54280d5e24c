/* adam.h - the Adam optimiser (Kingma and Ba, 2015) and gradient clipping, on plain arrays. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "agents/rl/checkpoint.h"
#include "agents/rl/vectorised.h"

#define ADAM_MEAN_DECAY 0.9F
#define ADAM_SQUARE_DECAY 0.999F

struct adam {
    size_t count; /* of parameters */
    uint64_t steps;
    float *mean;        /* moving averages of the gradient */
    float *mean_square; /* and of its square */
};

void adam_init(struct adam *adam, size_t count);
void adam_fini(struct adam *adam);
void adam_checkpoint(struct adam *adam, struct checkpoint *checkpoint, const char *part);

/* A dead unit's averages would decay into denormal numbers, which many processors are very slow
 * to multiply, and stay there. */
static ALWAYS_INLINE float adam_flush_tiny(float value)
{
    return fabsf(value) < 1e-30F ? 0 : value;
}

/* For one parameter, on a CPU or a GPU: updates its averages, and returns what to subtract. */
static ALWAYS_INLINE float adam_move(float *mean, float *mean_square, float slope, float rate,
                                     float square_scale)
{
    float average = ADAM_MEAN_DECAY * *mean + (1 - ADAM_MEAN_DECAY) * slope;
    float square = ADAM_SQUARE_DECAY * *mean_square + (1 - ADAM_SQUARE_DECAY) * slope * slope;
    *mean = adam_flush_tiny(average);
    *mean_square = adam_flush_tiny(square);
    return rate * average / (sqrtf(square_scale * square) + 1e-8F);
}

/* Moves the parameters against the gradient, each by about `rate` at most. */
void adam_step(struct adam *adam, float *parameters, const float *gradient, float rate);

/* Scales the gradient down, if need be, to a Euclidean length of `max_norm`. */
void gradient_clip(float *gradient, size_t count, float max_norm);
