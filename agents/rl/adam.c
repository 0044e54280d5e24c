#include "agents/rl/adam.h"

#include "common/alloc.h"

void adam_init(struct adam *adam, size_t count)
{
    *adam = (struct adam){
        .count = count,
        .mean = tg_calloc(count, sizeof(float)),
        .mean_square = tg_calloc(count, sizeof(float)),
    };
}

void adam_fini(struct adam *adam)
{
    free(adam->mean);
    free(adam->mean_square);
}

void adam_checkpoint(struct adam *adam, struct checkpoint *checkpoint, const char *part)
{
    CHECKPOINT_VALUE(checkpoint, part, "adam_steps", &adam->steps);
    checkpoint_floats(checkpoint, part, "adam_mean", adam->mean, adam->count);
    checkpoint_floats(checkpoint, part, "adam_mean_square", adam->mean_square, adam->count);
}

VECTORISED void adam_step(struct adam *adam, float *parameters, const float *gradient, float rate)
{
    adam->steps++;
    /* Both averages start at zero, which these undo. */
    float mean_scale = (float)(1 / (1 - pow(ADAM_MEAN_DECAY, (double)adam->steps)));
    float square_scale = (float)(1 / (1 - pow(ADAM_SQUARE_DECAY, (double)adam->steps)));

    for (size_t i = 0; i < adam->count; i++)
        parameters[i] -= adam_move(&adam->mean[i], &adam->mean_square[i], gradient[i],
                                   rate * mean_scale, square_scale);
}

VECTORISED void gradient_clip(float *gradient, size_t count, float max_norm)
{
    float squares[SUM_LANES] = {0};
    size_t whole = count - count % SUM_LANES;
    for (size_t i = 0; i < whole; i += SUM_LANES) {
#pragma omp simd
        for (size_t lane = 0; lane < SUM_LANES; lane++)
            squares[lane] += gradient[i + lane] * gradient[i + lane];
    }
    for (size_t i = whole; i < count; i++)
        squares[0] += gradient[i] * gradient[i];

    float norm = sqrtf(add_lanes(squares));
    if (norm <= max_norm)
        return;
    for (size_t i = 0; i < count; i++)
        gradient[i] *= max_norm / norm;
}
