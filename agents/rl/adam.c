#include "agents/rl/adam.h"

#include <math.h>

#include "agents/rl/vectorised.h"
#include "common/alloc.h"

static const float mean_decay = 0.9F;
static const float square_decay = 0.999F;
static const float epsilon = 1e-8F;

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

/* A dead unit's averages would decay into denormal numbers, which many processors are very slow
 * to multiply, and stay there. */
static ALWAYS_INLINE float flush_tiny(float value)
{
    return fabsf(value) < 1e-30F ? 0 : value;
}

VECTORISED void adam_step(struct adam *adam, float *parameters, const float *gradient, float rate)
{
    adam->steps++;
    /* Both averages start at zero, which these undo. */
    float mean_scale = (float)(1 / (1 - pow(mean_decay, (double)adam->steps)));
    float square_scale = (float)(1 / (1 - pow(square_decay, (double)adam->steps)));

    for (size_t i = 0; i < adam->count; i++) {
        float slope = gradient[i];
        float mean = mean_decay * adam->mean[i] + (1 - mean_decay) * slope;
        float square = square_decay * adam->mean_square[i] + (1 - square_decay) * slope * slope;
        adam->mean[i] = flush_tiny(mean);
        adam->mean_square[i] = flush_tiny(square);
        parameters[i] -= rate * mean_scale * mean / (sqrtf(square_scale * square) + epsilon);
    }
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
