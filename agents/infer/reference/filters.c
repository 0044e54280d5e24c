/* The filters. Each first widens its operands to 16 bits, less their zero points, so that the
 * inner loops are the same for both types and simple enough for a compiler to vectorise. */
#include "agents/infer/reference/kernels.h"

#include <string.h>

struct operands {
    int16_t *input;
    int16_t *weights;
    int channels; /* of the output */
};

static int16_t *widen(enum infer_type type, const void *elements, size_t count, int32_t zero_point)
{
    int16_t *wide = tg_realloc(NULL, count, sizeof *wide);
    for (size_t i = 0; i < count; i++)
        wide[i] = (int16_t)(infer_element(type, elements, i) - zero_point);
    return wide;
}

static struct operands operands_init(const struct infer_node *node, const void *input)
{
    const struct infer_tensor *in = node->inputs[0];
    const struct infer_filter *filter = &node->filter;
    int channels = node->output->shape.dims[node->output->shape.rank - 1];
    size_t weight_count = (size_t)channels * (size_t)filter->depth;
    return (struct operands){
        .input = widen(in->type, input, infer_shape_count(&in->shape), in->zero_point),
        .weights = widen(in->type, filter->weights, weight_count, filter->weight_zero_point),
        .channels = channels,
    };
}

static void operands_fini(struct operands *operands)
{
    free(operands->input);
    free(operands->weights);
}

static uint32_t dot(const int16_t *a, const int16_t *b, int count)
{
    uint32_t sum = 0; /* unsigned, so that it may wrap */
    for (int i = 0; i < count; i++)
        sum += (uint32_t)(a[i] * b[i]);
    return sum;
}

static uint8_t finish(const struct infer_node *node, int channel, uint32_t sum)
{
    sum += (uint32_t)node->filter.biases[channel];
    return reference_requantize(node, (int32_t)sum, node->filter.multipliers[channel]);
}

/* The channels under one tap of a pixel's window, or NULL if it is outside the input. */
static const int16_t *under_tap(const struct infer_node *node, const int16_t *input,
                                struct reference_pixel pixel, int tap_row, int tap_column)
{
    const int *dims = node->inputs[0]->shape.dims;
    int row = reference_tap(&node->filter.window.rows, pixel.row, tap_row);
    int column = reference_tap(&node->filter.window.columns, pixel.column, tap_column);
    if (row < 0 || row >= dims[1] || column < 0 || column >= dims[2])
        return NULL;
    return input + ((pixel.batch * dims[1] + row) * dims[2] + column) * dims[3];
}

/* Lays out what one group of a pixel's window reads, in the order of the weights. */
static void gather(const struct infer_node *node, const int16_t *input,
                   struct reference_pixel pixel, int group, int16_t *patch)
{
    const struct infer_window *window = &node->filter.window;
    size_t count = (size_t)(node->inputs[0]->shape.dims[3] / node->filter.groups);
    for (int row = 0; row < window->rows.size; row++) {
        for (int column = 0; column < window->columns.size; column++, patch += count) {
            const int16_t *values = under_tap(node, input, pixel, row, column);
            if (values)
                memcpy(patch, values + (size_t)group * count, count * sizeof *patch);
            else
                memset(patch, 0, count * sizeof *patch);
        }
    }
}

void reference_conv(const struct infer_node *node, const void *input, uint8_t *output)
{
    struct operands wide = operands_init(node, input);
    int depth = node->filter.depth;
    int per_group = wide.channels / node->filter.groups;
    int16_t *patch = tg_calloc((size_t)depth, sizeof *patch);

    for (int i = 0; i < reference_pixel_count(node); i++) {
        for (int group = 0; group < node->filter.groups; group++) {
            gather(node, wide.input, reference_pixel_at(node, i), group, patch);
            for (int c = group * per_group; c < (group + 1) * per_group; c++)
                *output++ = finish(node, c, dot(patch, wide.weights + c * depth, depth));
        }
    }
    free(patch);
    operands_fini(&wide);
}

/* Each input channel feeds `repeats` output channels in a row. */
static void accumulate(uint32_t *sums, const int16_t *values, const int16_t *weights, int channels,
                       int repeats)
{
    if (repeats == 1) {
        for (int c = 0; c < channels; c++)
            sums[c] += (uint32_t)(values[c] * weights[c]);
    } else {
        for (int c = 0; c < channels; c++)
            sums[c] += (uint32_t)(values[c / repeats] * weights[c]);
    }
}

void reference_depthwise(const struct infer_node *node, const void *input, uint8_t *output)
{
    struct operands wide = operands_init(node, input);
    const struct infer_window *window = &node->filter.window;
    int repeats = wide.channels / node->filter.groups;
    uint32_t *sums = tg_calloc((size_t)wide.channels, sizeof *sums);

    for (int i = 0; i < reference_pixel_count(node); i++) {
        struct reference_pixel pixel = reference_pixel_at(node, i);
        const int16_t *weights = wide.weights;
        memset(sums, 0, (size_t)wide.channels * sizeof *sums);
        for (int row = 0; row < window->rows.size; row++) {
            for (int column = 0; column < window->columns.size; column++) {
                const int16_t *values = under_tap(node, wide.input, pixel, row, column);
                if (values)
                    accumulate(sums, values, weights, wide.channels, repeats);
                weights += wide.channels;
            }
        }
        for (int c = 0; c < wide.channels; c++)
            *output++ = finish(node, c, sums[c]);
    }
    free(sums);
    operands_fini(&wide);
}

void reference_fully_connected(const struct infer_node *node, const void *input, uint8_t *output)
{
    struct operands wide = operands_init(node, input);
    int depth = node->filter.depth;
    int rows = (int)infer_shape_count(&node->output->shape) / wide.channels;

    for (int row = 0; row < rows; row++) {
        const int16_t *values = wide.input + row * depth;
        for (int c = 0; c < wide.channels; c++)
            *output++ = finish(node, c, dot(values, wide.weights + c * depth, depth));
    }
    operands_fini(&wide);
}
