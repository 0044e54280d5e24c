/* Each layer's input has an extra row of ones, which makes the bias just another weight. */
#include "agents/rl/network.h"

#include <assert.h>

#include "agents/rl/matrix.h"
#include "agents/rl/vectorised.h"
#include "common/alloc.h"

struct network_pass {
    const struct network *network;
    size_t capacity;
    size_t stride;
    size_t count; /* samples in the latest forward pass */
    /* Panels, indexed like the shape's widths: the values, and the loss's derivatives by them. */
    float *values[NETWORK_MAX_LAYERS + 1];
    float *deltas[NETWORK_MAX_LAYERS + 1];
};

size_t network_parameter_count(const struct network_shape *shape)
{
    size_t count = 0;
    for (size_t layer = 0; layer < shape->layer_count; layer++)
        count += network_layer_size(shape, layer);
    return count;
}

void network_init(struct network *network, const struct network_shape *shape)
{
    assert(shape->layer_count >= 1 && shape->layer_count <= NETWORK_MAX_LAYERS);
    network->shape = *shape;
    network->parameter_count = network_parameter_count(shape);
    network->parameters = tg_calloc(network->parameter_count, sizeof(float));
}

void network_fini(struct network *network)
{
    free(network->parameters);
}

void network_randomise(struct network *network, double output_gain, struct tg_rng *rng)
{
    const struct network_shape *shape = &network->shape;
    float *parameter = network->parameters;
    for (size_t layer = 0; layer < shape->layer_count; layer++) {
        double gain = layer + 1 == shape->layer_count ? output_gain : 1;
        double deviation = gain * sqrt(2 / (double)shape->widths[layer]);
        for (size_t unit = 0; unit < shape->widths[layer + 1]; unit++) {
            for (size_t input = 0; input < shape->widths[layer]; input++)
                *parameter++ = (float)(deviation * tg_rng_normal(rng));
            *parameter++ = 0;
        }
    }
}

static size_t whole_blocks(size_t count)
{
    return (count + PANEL_BLOCK - 1) / PANEL_BLOCK * PANEL_BLOCK;
}

struct network_pass *network_pass_create(const struct network *network, size_t capacity)
{
    struct network_pass *pass = TG_NEW(struct network_pass);
    pass->network = network;
    pass->capacity = capacity;
    /* An odd number of blocks, or the rows of a column would all compete for a few cache sets. */
    pass->stride = whole_blocks(capacity) | PANEL_BLOCK;

    for (size_t level = 0; level <= network->shape.layer_count; level++) {
        size_t width = network->shape.widths[level];
        pass->values[level] = panel_allocate(width + 1, pass->stride);
        pass->deltas[level] = panel_allocate(width, pass->stride);
        for (size_t sample = 0; sample < pass->stride; sample++)
            pass->values[level][width * pass->stride + sample] = 1;
    }
    return pass;
}

void network_pass_destroy(struct network_pass *pass)
{
    if (!pass)
        return;
    for (size_t level = 0; level <= NETWORK_MAX_LAYERS; level++) {
        free(pass->values[level]);
        free(pass->deltas[level]);
    }
    free(pass);
}

static struct panel panel_of(const struct network_pass *pass, float *data, size_t rows)
{
    return (struct panel){data, rows, whole_blocks(pass->count), pass->stride};
}

/* The columns that pad the last block become zero, and so add nothing to a gradient. */
static void fill_panel(struct panel panel, const float *samples, size_t count)
{
    for (size_t row = 0; row < panel.rows; row++) {
        for (size_t i = 0; i < panel.columns; i++)
            panel.data[row * panel.stride + i] = i < count ? samples[i * panel.rows + row] : 0;
    }
}

static void read_panel(struct panel panel, float *samples, size_t count)
{
    for (size_t row = 0; row < panel.rows; row++) {
        for (size_t i = 0; i < count; i++)
            samples[i * panel.rows + row] = panel.data[row * panel.stride + i];
    }
}

/* Zeroes the elements whose gate is not positive: ReLU when a panel is its own gate, and ReLU's
 * derivative when the gates are its outputs. */
VECTORISED static void apply_gates(struct panel panel, const float *gates)
{
    for (size_t row = 0; row < panel.rows; row++) {
        for (size_t i = row * panel.stride; i < row * panel.stride + panel.columns; i++) {
            float element = panel.data[i];
            panel.data[i] = gates[i] > 0 ? element : 0;
        }
    }
}

static void activate(const struct network_pass *pass, struct panel panel)
{
    if (pass->network->shape.activation == NETWORK_RELU) {
        apply_gates(panel, panel.data);
        return;
    }
    for (size_t row = 0; row < panel.rows; row++) {
        for (size_t i = row * panel.stride; i < row * panel.stride + pass->count; i++)
            panel.data[i] = sinf(panel.data[i]);
    }
}

void network_forward(struct network_pass *pass, const float *inputs, size_t count, float *outputs)
{
    const struct network_shape *shape = &pass->network->shape;
    const float *weights = pass->network->parameters;
    assert(count <= pass->capacity);
    pass->count = count;

    struct panel out = panel_of(pass, pass->values[0], shape->widths[0]);
    fill_panel(out, inputs, count);
    for (size_t layer = 0; layer < shape->layer_count; layer++) {
        struct panel in = panel_of(pass, pass->values[layer], shape->widths[layer] + 1);
        out = panel_of(pass, pass->values[layer + 1], shape->widths[layer + 1]);
        matrix_multiply((struct matrix_view){weights, in.rows, 1}, in, out);
        if (layer + 1 < shape->layer_count)
            activate(pass, out);
        weights += network_layer_size(shape, layer);
    }
    read_panel(out, outputs, count);
}

float network_largest_output(const struct network_pass *pass, size_t layer)
{
    float largest = 0;
    for (size_t unit = 0; unit < pass->network->shape.widths[layer + 1]; unit++) {
        for (size_t i = 0; i < pass->count; i++)
            largest = fmaxf(largest, fabsf(pass->values[layer + 1][unit * pass->stride + i]));
    }
    return largest;
}

void network_backward(struct network_pass *pass, const float *output_gradient, float *gradient)
{
    const struct network *network = pass->network;
    const struct network_shape *shape = &network->shape;
    size_t offset = network->parameter_count;
    size_t last = shape->layer_count;
    assert(shape->activation == NETWORK_RELU);

    struct panel delta = panel_of(pass, pass->deltas[last], shape->widths[last]);
    fill_panel(delta, output_gradient, pass->count);
    for (size_t layer = last; layer-- > 0;) {
        struct panel in = panel_of(pass, pass->values[layer], shape->widths[layer] + 1);
        offset -= network_layer_size(shape, layer);
        matrix_multiply_transposed(delta, in, gradient + offset);
        if (layer == 0)
            break;

        struct matrix_view transposed = {network->parameters + offset, 1, in.rows};
        struct panel earlier = panel_of(pass, pass->deltas[layer], shape->widths[layer]);
        matrix_multiply(transposed, delta, earlier);
        apply_gates(earlier, in.data);
        delta = earlier;
    }
}
