#include "agents/rl/fixed/descent.h"

#include "common/alloc.h"

/* An average is a plain mean until its window is full, so it needs no correction for having
 * started at zero. From then on these are Adam's decays of 0.9 and 0.999. */
enum {
    MEAN_WINDOW = 10,
    SQUARE_WINDOW = 1000,
};

/* The square of a smaller gradient is lost in the division by its window. */
static const fixed epsilon = 32;

void fixed_descent_init(struct fixed_descent *descent, const struct network_shape *shape)
{
    size_t count = network_parameter_count(shape);
    *descent = (struct fixed_descent){
        .gradient = tg_calloc(count, sizeof(fixed)),
        .mean = tg_calloc(count, sizeof(int64_t)),
        .mean_square = tg_calloc(count, sizeof(int64_t)),
    };
    fixed_network_init(&descent->network, shape);
}

void fixed_descent_fini(struct fixed_descent *descent)
{
    fixed_network_fini(&descent->network);
    free(descent->gradient);
    free(descent->mean);
    free(descent->mean_square);
}

void fixed_descent_checkpoint(struct fixed_descent *descent, struct checkpoint *checkpoint,
                              const char *part)
{
    struct fixed_network *network = &descent->network;
    size_t count = network->parameter_count;
    checkpoint_field(checkpoint, part, "parameters", network->parameters, count * sizeof(fixed));
    checkpoint_field(checkpoint, part, "largest", network->largest,
                     network->shape.layer_count * sizeof(fixed));
    CHECKPOINT_VALUE(checkpoint, part, "adam_steps", &descent->steps);
    checkpoint_field(checkpoint, part, "adam_mean", descent->mean, count * sizeof(int64_t));
    checkpoint_field(checkpoint, part, "adam_mean_square", descent->mean_square,
                     count * sizeof(int64_t));
}

static void clip(fixed *gradient, size_t count, fixed max_norm)
{
    uint64_t squares = 0;
    for (size_t i = 0; i < count && squares <= INT64_MAX; i++)
        squares += (uint64_t)((int64_t)gradient[i] * gradient[i]);
    fixed norm = fixed_root(squares);
    if (norm <= max_norm)
        return;
    fixed factor = fixed_divide(max_norm, norm);
    for (size_t i = 0; i < count; i++)
        gradient[i] = fixed_multiply(gradient[i], factor);
}

void fixed_descent_step(struct fixed_descent *descent, size_t count, fixed max_norm, fixed rate)
{
    struct fixed_network *network = &descent->network;
    fixed_network_take_gradient(network, count, descent->gradient);
    clip(descent->gradient, network->parameter_count, max_norm);

    descent->steps++;
    int64_t mean_window = TG_MIN(descent->steps, MEAN_WINDOW);
    int64_t square_window = TG_MIN(descent->steps, SQUARE_WINDOW);
    for (size_t i = 0; i < network->parameter_count; i++) {
        int64_t slope = descent->gradient[i];
        descent->mean[i] += (slope * FIXED_ONE - descent->mean[i]) / mean_window;
        descent->mean_square[i] += (slope * slope - descent->mean_square[i]) / square_window;

        fixed root = fixed_add(fixed_root((uint64_t)descent->mean_square[i]), epsilon);
        fixed change = fixed_multiply(rate, fixed_saturate(descent->mean[i] / root));
        network->parameters[i] = fixed_add(network->parameters[i], -change);
    }
}
