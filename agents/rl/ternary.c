/* The rules are those of ternary weight networks (Li et al., 2016) and XNOR-Net (Rastegari et al.,
 * 2016). For given signs, the mean magnitude is the scale with the least squared error. */
#include "agents/rl/ternary.h"

#include <errno.h>
#include <string.h>

const char *const weight_kind_names[] = {
    [WEIGHTS_FLOAT] = "float",
    [WEIGHTS_TERNARY] = "ternary",
    [WEIGHTS_BINARY] = "binary",
    NULL,
};

/* Of the layer's mean magnitude. */
static const float ternary_threshold = 0.7F;

int weights_check(enum weight_kind kind, size_t hidden_layers, struct tg_error *err)
{
    if (kind == WEIGHTS_FLOAT || hidden_layers >= 2)
        return 0;
    return tg_fail(err, EINVAL, "%s weights go between hidden layers; train with --depth 2 or more",
                   weight_kind_names[kind]);
}

/* Of the weights that are at least `least` in magnitude. */
static float mean_magnitude(const float *rows, size_t inputs, size_t units, float least)
{
    double sum = 0;
    size_t count = 0;
    for (size_t unit = 0; unit < units; unit++, rows += inputs + 1) {
        for (size_t i = 0; i < inputs; i++) {
            bool counts = fabsf(rows[i]) >= least;
            sum += counts ? fabsf(rows[i]) : 0;
            count += counts;
        }
    }
    return count > 0 ? (float)(sum / (double)count) : 0;
}

static void round_layer(float *rows, size_t inputs, size_t units, enum weight_kind kind)
{
    float least = 0;
    if (kind == WEIGHTS_TERNARY)
        least = ternary_threshold * mean_magnitude(rows, inputs, units, 0);
    float scale = mean_magnitude(rows, inputs, units, least);
    for (size_t unit = 0; unit < units; unit++, rows += inputs + 1) {
        for (size_t i = 0; i < inputs; i++)
            rows[i] = fabsf(rows[i]) >= least ? copysignf(scale, rows[i]) : 0;
    }
}

void weights_round(struct network *network, enum weight_kind kind, const float *exact)
{
    const struct network_shape *shape = &network->shape;
    float *rows = network->parameters;
    memcpy(rows, exact, network->parameter_count * sizeof *rows);
    for (size_t layer = 0; layer < shape->layer_count; layer++) {
        if (kind != WEIGHTS_FLOAT && weights_are_rounded(shape, layer))
            round_layer(rows, shape->widths[layer], shape->widths[layer + 1], kind);
        rows += network_layer_size(shape, layer);
    }
}
