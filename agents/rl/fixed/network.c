/* Each layer's input ends in an extra one, which makes the bias just another weight. */
#include "agents/rl/fixed/network.h"

#include <assert.h>
#include <string.h>

#include "agents/rl/fixed/distribution.h"
#include "agents/rl/vectorised.h"
#include "common/alloc.h"

enum {
    NARROW_BITS = 16,  /* They have no sign, as they follow a ReLU. */
    HEADROOM_BITS = 3, /* Activations go on growing after their ranges are fixed. */
};

void fixed_network_init(struct fixed_network *network, const struct network_shape *shape)
{
    size_t count = network_parameter_count(shape);
    *network = (struct fixed_network){
        .shape = *shape,
        .parameter_count = count,
        .parameters = tg_calloc(count, sizeof(fixed)),
        .gradient_sums = tg_calloc(count, sizeof(uint64_t)),
    };
    size_t widest = 1;
    for (size_t level = 0; level <= shape->layer_count; level++) {
        size_t width = shape->widths[level];
        network->values[level] = tg_calloc(width + 1, sizeof(fixed));
        network->values[level][width] = FIXED_ONE;
        network->deltas[level] = tg_calloc(width, sizeof(fixed));
        widest = TG_MAX(widest, width);
    }
    network->delta_sums = tg_calloc(widest, sizeof(uint64_t));
}

void fixed_network_fini(struct fixed_network *network)
{
    for (size_t level = 0; level <= NETWORK_MAX_LAYERS; level++) {
        free(network->values[level]);
        free(network->deltas[level]);
    }
    free(network->delta_sums);
    free(network->gradient_sums);
    free(network->parameters);
}

void fixed_network_randomise(struct fixed_network *network, fixed output_gain, struct tg_rng *rng)
{
    const struct network_shape *shape = &network->shape;
    fixed *parameter = network->parameters;
    for (size_t layer = 0; layer < shape->layer_count; layer++) {
        assert(shape->widths[layer] > 0);
        fixed deviation = fixed_root((UINT64_C(2) << (2 * FIXED_BITS)) / shape->widths[layer]);
        if (layer + 1 == shape->layer_count)
            deviation = fixed_multiply(deviation, output_gain);
        for (size_t unit = 0; unit < shape->widths[layer + 1]; unit++) {
            for (size_t input = 0; input < shape->widths[layer]; input++)
                *parameter++ = fixed_multiply(deviation, fixed_normal(rng));
            *parameter++ = 0;
        }
    }
}

VECTORISED static void multiply(const fixed *weights, const fixed *inputs, size_t input_count,
                                fixed *outputs, size_t output_count)
{
    for (size_t unit = 0; unit < output_count; unit++, weights += input_count) {
        uint64_t sum = 0;
        for (size_t i = 0; i < input_count; i++)
            sum += (uint64_t)((int64_t)weights[i] * inputs[i]);
        outputs[unit] = fixed_from_wide((int64_t)sum);
    }
}

static void activate_and_record(fixed *values, size_t count, fixed *largest)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = TG_MAX(values[i], 0);
        *largest = TG_MAX(*largest, values[i]);
    }
}

/* Each result is a number of 16 bits, shifted back to where the next layer expects its point. */
static void activate_narrowly(fixed *values, size_t count, fixed largest)
{
    int bits = TG_MIN(32 - __builtin_clz((unsigned)largest | 1) + HEADROOM_BITS, 31);
    int shift = TG_MAX(bits - NARROW_BITS, 0);
    uint32_t half = (1U << shift) / 2;
    for (size_t i = 0; i < count; i++) {
        uint32_t level = ((uint32_t)TG_MAX(values[i], 0) + half) >> shift;
        values[i] = (fixed)(TG_MIN(level, (uint32_t)UINT16_MAX) << shift);
    }
}

const fixed *fixed_network_forward(struct fixed_network *network, const fixed *inputs)
{
    const struct network_shape *shape = &network->shape;
    const fixed *weights = network->parameters;
    memcpy(network->values[0], inputs, shape->widths[0] * sizeof *inputs);
    for (size_t layer = 0;; layer++) {
        size_t row = shape->widths[layer] + 1;
        size_t width = shape->widths[layer + 1];
        fixed *outputs = network->values[layer + 1];
        multiply(weights, network->values[layer], row, outputs, width);
        if (layer + 1 == shape->layer_count)
            return outputs;
        if (network->is_narrow)
            activate_narrowly(outputs, width, network->largest[layer]);
        else
            activate_and_record(outputs, width, &network->largest[layer]);
        weights += row * width;
    }
}

VECTORISED static void add_multiple(uint64_t *sums, fixed factor, const fixed *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += (uint64_t)((int64_t)factor * values[i]);
}

static void backward_layer(struct fixed_network *network, size_t layer, size_t offset)
{
    const fixed *inputs = network->values[layer];
    size_t width = network->shape.widths[layer];
    uint64_t *sums = network->delta_sums;
    memset(sums, 0, width * sizeof *sums);
    for (size_t unit = 0; unit < network->shape.widths[layer + 1]; unit++, offset += width + 1) {
        fixed delta = network->deltas[layer + 1][unit];
        if (delta == 0)
            continue;
        add_multiple(network->gradient_sums + offset, delta, inputs, width + 1);
        if (layer > 0)
            add_multiple(sums, delta, network->parameters + offset, width);
    }
    for (size_t i = 0; i < width; i++)
        network->deltas[layer][i] = inputs[i] > 0 ? fixed_from_wide((int64_t)sums[i]) : 0;
}

void fixed_network_backward(struct fixed_network *network, const fixed *output_gradient)
{
    const struct network_shape *shape = &network->shape;
    size_t last = shape->layer_count;
    size_t offset = network->parameter_count;
    memcpy(network->deltas[last], output_gradient, shape->widths[last] * sizeof(fixed));
    for (size_t layer = last; layer-- > 0;) {
        offset -= network_layer_size(shape, layer);
        backward_layer(network, layer, offset);
    }
}

void fixed_network_take_gradient(struct fixed_network *network, size_t count, fixed *gradient)
{
    for (size_t i = 0; i < network->parameter_count; i++) {
        gradient[i] = fixed_from_wide((int64_t)network->gradient_sums[i] / (int64_t)count);
        network->gradient_sums[i] = 0;
    }
}
