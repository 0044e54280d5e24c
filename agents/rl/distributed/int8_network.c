/* The 8-bit values are held in 16 bits. Compilers turn sums of such products into one instruction
 * for 16 of them on AVX2 (vpmaddwd), and into widening multiply-adds on NEON. */
#include "agents/rl/distributed/int8_network.h"

#include <assert.h>

#include "agents/rl/vectorised.h"
#include "common/alloc.h"
#include "common/macros.h"

enum {
    LEVELS = 127,
    LANES = 16, /* Rows are padded with zeros to a multiple of this. */
    TILE_UNITS = 4,
    TILE_SAMPLES = 2,
};

static_assert(NETWORK_MAX_WIDTH <= INT32_MAX / (LEVELS * LEVELS), "sums must fit in 32 bits");

struct int8_layer {
    size_t inputs;
    size_t units;
    size_t stride;
    float scale;
    float *biases;
    int16_t *weights; /* a row for each unit, in whole tiles */
};

struct int8_network {
    size_t layer_count;
    struct int8_layer layers[NETWORK_MAX_LAYERS];
    size_t capacity;
    int16_t *rounded; /* one layer's inputs: a row for each sample, in whole tiles */
    float *scales;    /* of those rows */
    float *hidden;
};

static size_t round_up(size_t count, size_t step)
{
    return (count + step - 1) / step * step;
}

/* Magnitudes are ordered like their bits, and a maximum of integers can be vectorised. */
static ALWAYS_INLINE float largest_magnitude(const float *values, size_t count)
{
    int32_t most = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        most = TG_MAX(most, bits & INT32_MAX);
    }
    float largest;
    memcpy(&largest, &most, sizeof largest);
    return largest;
}

/* Whatever the value is, even NaN, the level is within range. */
static ALWAYS_INLINE int level_of(float value, float levels_per_unit)
{
    float level = value * levels_per_unit;
    level = level > -LEVELS ? level : -LEVELS;
    level = level < LEVELS ? level : LEVELS;
    return (int)(level + copysignf(0.5F, level));
}

VECTORISED static void put_layer(struct tg_buffer *out, const float *parameters, size_t inputs,
                                 size_t units)
{
    size_t row = inputs + 1;
    float largest = 0;
    for (size_t unit = 0; unit < units; unit++)
        largest = fmaxf(largest, largest_magnitude(parameters + unit * row, inputs));
    wire_put_floats(out, &(float){largest / LEVELS}, 1);
    for (size_t unit = 0; unit < units; unit++)
        wire_put_floats(out, &parameters[unit * row + inputs], 1);

    float levels_per_unit = largest > 0 ? LEVELS / largest : 0;
    int8_t *levels = tg_buffer_extend(out, units * inputs);
    for (size_t unit = 0; unit < units; unit++) {
        for (size_t i = 0; i < inputs; i++)
            levels[unit * inputs + i] =
                (int8_t)level_of(parameters[unit * row + i], levels_per_unit);
    }
}

void int8_network_put(struct tg_buffer *out, const struct network *network)
{
    const size_t *widths = network->shape.widths;
    const float *parameters = network->parameters;
    for (size_t layer = 0; layer < network->shape.layer_count; layer++) {
        put_layer(out, parameters, widths[layer], widths[layer + 1]);
        parameters += (widths[layer] + 1) * widths[layer + 1];
    }
}

struct int8_network *int8_network_create(const struct network_shape *shape, size_t capacity)
{
    struct int8_network *network = TG_NEW(struct int8_network);
    network->layer_count = shape->layer_count;
    network->capacity = capacity;
    size_t widest = 0;
    for (size_t i = 0; i < shape->layer_count; i++) {
        struct int8_layer *layer = &network->layers[i];
        layer->inputs = shape->widths[i];
        layer->units = shape->widths[i + 1];
        layer->stride = round_up(layer->inputs, LANES);
        layer->biases = tg_calloc(layer->units, sizeof(float));
        layer->weights =
            tg_calloc(round_up(layer->units, TILE_UNITS) * layer->stride, sizeof(int16_t));
        widest = TG_MAX(widest, layer->stride);
    }
    network->rounded = tg_calloc(round_up(capacity, TILE_SAMPLES) * widest, sizeof(int16_t));
    network->scales = tg_calloc(capacity, sizeof(float));
    network->hidden = tg_calloc(capacity * widest, sizeof(float));
    return network;
}

void int8_network_destroy(struct int8_network *network)
{
    if (!network)
        return;
    for (size_t i = 0; i < network->layer_count; i++) {
        free(network->layers[i].biases);
        free(network->layers[i].weights);
    }
    free(network->rounded);
    free(network->scales);
    free(network->hidden);
    free(network);
}

static void get_layer(const struct int8_layer *layer, struct wire *in)
{
    size_t inputs = layer->inputs;
    int8_t *levels = tg_calloc(inputs, 1);
    for (size_t unit = 0; unit < layer->units; unit++) {
        int16_t *weights = layer->weights + unit * layer->stride;
        wire_get(in, levels, inputs);
        for (size_t i = 0; i < inputs; i++)
            weights[i] = (int16_t)levels[i];
    }
    free(levels);
}

void int8_network_get(struct int8_network *network, struct wire *in)
{
    for (size_t i = 0; i < network->layer_count; i++) {
        struct int8_layer *layer = &network->layers[i];
        wire_get_floats(in, &layer->scale, 1);
        wire_get_floats(in, layer->biases, layer->units);
        get_layer(layer, in);
    }
}

/* Returns the scale. What the padding holds does not matter, as it meets weights of zero. */
VECTORISED static float round_row(const float *values, size_t count, int16_t *levels)
{
    float largest = largest_magnitude(values, count);
    float levels_per_unit = largest > 0 ? LEVELS / largest : 0;
    for (size_t i = 0; i < count; i++)
        levels[i] = (int16_t)level_of(values[i], levels_per_unit);
    return largest / LEVELS;
}

static ALWAYS_INLINE void sum_tile(const int16_t *weights, const int16_t *samples, size_t stride,
                                   int32_t sums[TILE_SAMPLES][TILE_UNITS])
{
    for (size_t k = 0; k < stride / LANES * LANES; k++) {
        for (size_t i = 0; i < TILE_SAMPLES; i++) {
            for (size_t j = 0; j < TILE_UNITS; j++)
                sums[i][j] += samples[i * stride + k] * weights[j * stride + k];
        }
    }
}

/* Outputs below `least` become that: 0 makes a ReLU. */
VECTORISED static void run_layer(const struct int8_network *network, const struct int8_layer *layer,
                                 size_t count, float least, float *outputs)
{
    for (size_t unit = 0; unit < layer->units; unit += TILE_UNITS) {
        for (size_t sample = 0; sample < count; sample += TILE_SAMPLES) {
            int32_t sums[TILE_SAMPLES][TILE_UNITS] = {0};
            sum_tile(layer->weights + unit * layer->stride,
                     network->rounded + sample * layer->stride, layer->stride, sums);
            for (size_t i = 0; i < TILE_SAMPLES && sample + i < count; i++) {
                float scale = layer->scale * network->scales[sample + i];
                float *row = outputs + (sample + i) * layer->units + unit;
                for (size_t j = 0; j < TILE_UNITS && unit + j < layer->units; j++)
                    row[j] = TG_MAX((float)sums[i][j] * scale + layer->biases[unit + j], least);
            }
        }
    }
}

void int8_network_forward(struct int8_network *network, const float *inputs, size_t count,
                          float *outputs)
{
    assert(count <= network->capacity);
    for (size_t i = 0; i < network->layer_count; i++) {
        const struct int8_layer *layer = &network->layers[i];
        for (size_t sample = 0; sample < count; sample++)
            network->scales[sample] = round_row(inputs + sample * layer->inputs, layer->inputs,
                                                network->rounded + sample * layer->stride);
        bool is_last = i + 1 == network->layer_count;
        run_layer(network, layer, count, is_last ? -INFINITY : 0,
                  is_last ? outputs : network->hidden);
        inputs = network->hidden;
    }
}
