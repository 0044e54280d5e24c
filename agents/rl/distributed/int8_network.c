#include "agents/rl/distributed/int8_network.h"

#include <assert.h>

#include "agents/rl/distributed/int8_tile.h"
#include "agents/rl/matrix.h"
#include "agents/rl/vectorised.h"
#include "common/alloc.h"
#include "common/macros.h"

static_assert(NETWORK_MAX_WIDTH <= INT32_MAX / (INT8_LEVELS * INT8_LEVELS), "sums have 32 bits");

struct int8_layer {
    size_t inputs;
    size_t quads;
    size_t units;
    float scale;
    float *biases;
    struct int8_block *blocks; /* `quads` of them for each tile of units, padded with zeros */
    int8_tile_fn *sum_tile;
};

struct int8_network {
    size_t layer_count;
    struct int8_layer layers[NETWORK_MAX_LAYERS];
    size_t capacity;
    int8_t *rounded; /* one layer's inputs: a row for each sample, in whole tiles */
    float *scales;   /* of those rows */
    float *hidden;
};

static size_t groups(size_t count, size_t group_size)
{
    return (count + group_size - 1) / group_size;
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
    level = level > -INT8_LEVELS ? level : -INT8_LEVELS;
    level = level < INT8_LEVELS ? level : INT8_LEVELS;
    return (int)(level + copysignf(0.5F, level));
}

VECTORISED static void put_layer(struct tg_buffer *out, const float *parameters, size_t inputs,
                                 size_t units)
{
    size_t row = inputs + 1;
    float largest = 0;
    for (size_t unit = 0; unit < units; unit++)
        largest = fmaxf(largest, largest_magnitude(parameters + unit * row, inputs));
    wire_put_floats(out, &(float){largest / INT8_LEVELS}, 1);
    for (size_t unit = 0; unit < units; unit++)
        wire_put_floats(out, &parameters[unit * row + inputs], 1);

    float levels_per_unit = largest > 0 ? INT8_LEVELS / largest : 0;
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
        parameters += network_layer_size(&network->shape, layer);
    }
}

static void layer_init(struct int8_layer *layer, size_t inputs, size_t units, bool follows_relu)
{
    layer->inputs = inputs;
    layer->quads = groups(inputs, INT8_QUAD);
    layer->units = units;
    layer->biases = tg_calloc(units, sizeof(float));
    size_t blocks = groups(units, INT8_TILE_UNITS) * layer->quads;
    layer->blocks = (void *)panel_allocate(blocks, sizeof(struct int8_block) / sizeof(float));
    layer->sum_tile = int8_tile_version(follows_relu ? INT8_TILE_VNNI : INT8_TILE_PLAIN);
}

struct int8_network *int8_network_create(const struct network_shape *shape, size_t capacity)
{
    struct int8_network *network = TG_NEW(struct int8_network);
    network->layer_count = shape->layer_count;
    network->capacity = capacity;
    size_t widest = 0;
    for (size_t i = 0; i < shape->layer_count; i++) {
        layer_init(&network->layers[i], shape->widths[i], shape->widths[i + 1], i > 0);
        widest = TG_MAX(widest, network->layers[i].quads * INT8_QUAD);
    }
    network->rounded = tg_calloc(groups(capacity, INT8_TILE_SAMPLES) * INT8_TILE_SAMPLES, widest);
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
        free(network->layers[i].blocks);
    }
    free(network->rounded);
    free(network->scales);
    free(network->hidden);
    free(network);
}

static struct int8_block *blocks_of(const struct int8_layer *layer, size_t unit)
{
    return layer->blocks + unit / INT8_TILE_UNITS * layer->quads;
}

static void get_layer(struct int8_layer *layer, struct wire *in)
{
    wire_get_floats(in, &layer->scale, 1);
    wire_get_floats(in, layer->biases, layer->units);
    size_t quads = layer->quads;
    int8_t *row = tg_calloc(quads, INT8_QUAD);
    for (size_t unit = 0; unit < layer->units; unit++) {
        struct int8_block *blocks = blocks_of(layer, unit);
        wire_get(in, row, layer->inputs);
        for (size_t quad = 0; quad < quads; quad++)
            memcpy(blocks[quad].weights[unit % INT8_TILE_UNITS], row + quad * INT8_QUAD, INT8_QUAD);
    }
    free(row);
}

void int8_network_get(struct int8_network *network, struct wire *in)
{
    for (size_t i = 0; i < network->layer_count; i++)
        get_layer(&network->layers[i], in);
}

/* Returns the scale. What the padding holds does not matter, as it meets weights of zero. */
VECTORISED static float round_row(const float *values, size_t count, int8_t *levels)
{
    float largest = largest_magnitude(values, count);
    float levels_per_unit = largest > 0 ? INT8_LEVELS / largest : 0;
    for (size_t i = 0; i < count; i++)
        levels[i] = (int8_t)level_of(values[i], levels_per_unit);
    return largest / INT8_LEVELS;
}

static int8_t *rounded_row(const struct int8_network *network, const struct int8_layer *layer,
                           size_t sample)
{
    return network->rounded + sample * layer->quads * INT8_QUAD;
}

/* Outputs below `least` become that: 0 makes a ReLU. */
VECTORISED static void run_layer(const struct int8_network *network, const struct int8_layer *layer,
                                 size_t count, float least, float *outputs)
{
    for (size_t unit = 0; unit < layer->units; unit += INT8_TILE_UNITS) {
        size_t width = TG_MIN(layer->units - unit, (size_t)INT8_TILE_UNITS);
        for (size_t sample = 0; sample < count; sample += INT8_TILE_SAMPLES) {
            struct int8_sums sums;
            layer->sum_tile(blocks_of(layer, unit), rounded_row(network, layer, sample),
                            layer->quads, &sums);
            for (size_t i = 0; i < INT8_TILE_SAMPLES && sample + i < count; i++) {
                float scale = layer->scale * network->scales[sample + i];
                float *row = outputs + (sample + i) * layer->units + unit;
                for (size_t j = 0; j < width; j++)
                    row[j] =
                        TG_MAX((float)sums.rows[i][j] * scale + layer->biases[unit + j], least);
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
                                                rounded_row(network, layer, sample));
        bool is_last = i + 1 == network->layer_count;
        run_layer(network, layer, count, is_last ? -INFINITY : 0,
                  is_last ? outputs : network->hidden);
        inputs = network->hidden;
    }
}
