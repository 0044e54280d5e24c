/* The kernels in plain C, for any processor. They also show what the others compute. */
#include <string.h>

#include "agents/infer/cpu/kernels.h"
#include "agents/infer/graph.h"
#include "common/macros.h"

enum {
    LANES = 32
};

static uint8_t to_byte(const struct cpu_range *range, uint32_t sum, struct infer_multiplier by)
{
    int64_t value = (int64_t)range->zero_point + infer_scale((int32_t)sum, by);
    return (uint8_t)TG_CLAMP(value, range->low, range->high);
}

static void widen(int16_t *to, const uint8_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

static void finish(const uint32_t *sums, const struct cpu_channels *channels, size_t first,
                   size_t width, uint8_t *restrict output)
{
    for (size_t lane = 0; lane < width; lane++) {
        struct infer_multiplier by = {channels->mantissas[first + lane],
                                      channels->exponents[first + lane]};
        output[lane] = to_byte(&channels->range, sums[lane], by);
    }
}

static void multiply(const struct cpu_product *product)
{
    const int16_t *row = product->rows;
    for (size_t i = 0; i < product->count; i++, row += product->depth) {
        const int16_t *weights = product->weights;
        uint32_t sums[LANES];
        memcpy(sums, product->channels.biases, sizeof sums);
        for (size_t k = 0; k < product->depth; k++, weights += LANES)
            for (size_t lane = 0; lane < LANES; lane++)
                sums[lane] += (uint32_t)(row[k] * weights[lane]);
        finish(sums, &product->channels, 0, product->width,
               product->output + i * product->output_stride);
    }
}

static void depthwise(const struct cpu_depthwise *filter, const void *const *taps, uint8_t *output)
{
    for (size_t first = 0; first < filter->span; first += LANES) {
        for (size_t at = first; at < filter->length; at += filter->span) {
            const int16_t *weights = (const int16_t *)filter->weights + first * filter->taps;
            uint32_t sums[LANES];
            memcpy(sums, filter->channels.biases + first, sizeof sums);
            for (size_t tap = 0; tap < filter->taps; tap++, weights += LANES) {
                const int16_t *values = (const int16_t *)taps[tap] + at;
                for (size_t lane = 0; lane < LANES; lane++)
                    sums[lane] += (uint32_t)(values[lane] * weights[lane]);
            }
            size_t left = TG_MIN(filter->span - first, filter->length - at);
            finish(sums, &filter->channels, first, TG_MIN(left, LANES), output + at);
        }
    }
}

static void pair(const struct cpu_pair *pair, const uint8_t *a, const uint8_t *b, uint8_t *output,
                 size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int32_t x = a[i] - pair->zero_points[0];
        int32_t y = b[i] - pair->zero_points[1];
        int32_t value = pair->multiplies
                            ? x * y
                            : infer_scale(x * (1 << INFER_ADD_SHIFT), pair->inputs[0]) +
                                  infer_scale(y * (1 << INFER_ADD_SHIFT), pair->inputs[1]);
        output[i] = to_byte(&pair->range, (uint32_t)value, pair->result);
    }
}

void cpu_portable_lookup(const uint8_t *table, const uint8_t *input, uint8_t *output, size_t count)
{
    CPU_UNROLL
    for (size_t i = 0; i < count; i++)
        output[i] = table[input[i]];
}

const struct cpu_kernels cpu_portable_kernels = {
    .name = "portable",
    .lanes = LANES,
    .group = 1,
    .panel_vectors = 1,
    .block_vectors = 1,
    .widen = widen,
    .multiply = multiply,
    .depthwise = depthwise,
    .pair = pair,
    .lookup = cpu_portable_lookup,
};
