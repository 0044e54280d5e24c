/* The kernels that reduce many elements to one. */
#include "agents/infer/reference/kernels.h"

#include <assert.h>

static int64_t pool_channel(const struct infer_node *node, const void *input,
                            struct reference_pixel pixel, int channel)
{
    const struct infer_tensor *in = node->inputs[0];
    const int *dims = in->shape.dims;
    int top = reference_tap(&node->pool.rows, pixel.row, 0);
    int left = reference_tap(&node->pool.columns, pixel.column, 0);
    int bottom = TG_MIN(top + node->pool.rows.size, dims[1]);
    int right = TG_MIN(left + node->pool.columns.size, dims[2]);

    int64_t count = 0;
    int64_t sum = 0;
    int32_t largest = INT32_MIN;
    for (int row = TG_MAX(top, 0); row < bottom; row++) {
        for (int column = TG_MAX(left, 0); column < right; column++) {
            int index = ((pixel.batch * dims[1] + row) * dims[2] + column) * dims[3] + channel;
            int32_t value = infer_element(in->type, input, (size_t)index);
            largest = TG_MAX(largest, value);
            sum += value;
            count++;
        }
    }
    assert(count > 0);
    if (node->op == INFER_MAX_POOL)
        return largest;
    return (sum < 0 ? sum - count / 2 : sum + count / 2) / count;
}

void reference_pool(const struct infer_node *node, const void *input, uint8_t *output)
{
    for (int i = 0; i < reference_pixel_count(node); i++) {
        struct reference_pixel pixel = reference_pixel_at(node, i);
        for (int channel = 0; channel < node->output->shape.dims[3]; channel++)
            *output++ = reference_clamp(node, pool_channel(node, input, pixel, channel));
    }
}

void reference_mean(const struct infer_node *node, const void *input, uint8_t *output)
{
    const struct infer_tensor *in = node->inputs[0];
    struct infer_shape reduced = in->shape;
    for (int i = 0; i < reduced.rank; i++)
        if (node->mean.reduces[i])
            reduced.dims[i] = 1;

    size_t input_count = infer_shape_count(&in->shape);
    size_t output_count = infer_shape_count(&reduced);
    uint32_t *sums = tg_calloc(output_count, sizeof *sums);
    for (size_t i = 0; i < input_count; i++)
        sums[reference_broadcast_index(&in->shape, &reduced, i)] +=
            (uint32_t)reference_centred(in, input, i);
    for (size_t i = 0; i < output_count; i++)
        output[i] = reference_requantize(node, (int32_t)sums[i], node->mean.multiplier);
    free(sums);
}

static void softmax_row(const struct infer_node *node, const void *row, size_t count,
                        uint8_t *output)
{
    enum infer_type type = node->inputs[0]->type;
    const int32_t *exps = node->softmax.exps;

    int32_t largest = INT32_MIN;
    for (size_t i = 0; i < count; i++)
        largest = TG_MAX(largest, infer_element(type, row, i));

    /* 19 fraction bits, and at least 1. TensorFlow Lite keeps it in 32 bits and aborts on rows of
     * many equal values; 64 bits give the same answer wherever it has one. */
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (uint64_t)infer_round_shift(exps[largest - infer_element(type, row, i)], 12);

    int zeros = __builtin_clzll(sum);
    int whole_bits = 63 - zeros - 19;
    int32_t reciprocal = infer_reciprocal((int32_t)(sum << zeros >> 33));
    for (size_t i = 0; i < count; i++) {
        int32_t share =
            infer_multiply_high(reciprocal, exps[largest - infer_element(type, row, i)]);
        int32_t in_256ths = infer_round_shift(share, whole_bits + 31 - 8);
        output[i] = reference_clamp(node, node->output->zero_point + in_256ths);
    }
}

void reference_softmax(const struct infer_node *node, const uint8_t *input, uint8_t *output)
{
    const struct infer_shape *shape = &node->output->shape;
    size_t count = infer_shape_count(shape);
    size_t length = (size_t)shape->dims[shape->rank - 1];
    for (size_t at = 0; at < count; at += length)
        softmax_row(node, input + at, length, output + at);
}

void reference_arg_max(const struct infer_node *node, const void *input, void *output)
{
    const struct infer_tensor *in = node->inputs[0];
    size_t length = (size_t)in->shape.dims[node->axis];
    size_t step = (size_t)infer_shape_stride(&in->shape, node->axis);
    size_t count = infer_shape_count(&node->output->shape);
    for (size_t i = 0; i < count; i++) {
        size_t first = i / step * step * length + i % step;
        size_t best = 0;
        for (size_t k = 1; k < length; k++)
            if (infer_element(in->type, input, first + k * step) >
                infer_element(in->type, input, first + best * step))
                best = k;
        if (node->output->type == INFER_INT64)
            ((int64_t *)output)[i] = (int64_t)best;
        else
            ((int32_t *)output)[i] = (int32_t)best;
    }
}
