/* The kernels whose every result comes from one element of each input. */
#include "agents/infer/reference/kernels.h"

#include <math.h>
#include <string.h>

#include "agents/infer/reference/reference.h"

size_t reference_broadcast_index(const struct infer_shape *whole, const struct infer_shape *part,
                                 size_t index)
{
    size_t result = 0;
    size_t stride = 1;
    for (int back = 1; back <= part->rank; back++) {
        size_t size = (size_t)whole->dims[whole->rank - back];
        if (part->dims[part->rank - back] > 1) {
            result += index % size * stride;
            stride *= size;
        }
        index /= size;
    }
    return result;
}

uint8_t reference_combine(const struct infer_node *node, uint8_t a, uint8_t b)
{
    if (node->op == INFER_LOOKUP_PAIR)
        return ((const uint8_t *)node->table)[256 * a + b];

    int32_t x0 = reference_centred(node->inputs[0], &a, 0);
    int32_t x1 = reference_centred(node->inputs[1], &b, 0);
    if (node->op == INFER_MULTIPLY)
        return reference_requantize(node, x0 * x1, node->multiply);
    int32_t sum = infer_scale(x0 * (1 << INFER_ADD_SHIFT), node->add.inputs[0]) +
                  infer_scale(x1 * (1 << INFER_ADD_SHIFT), node->add.inputs[1]);
    return reference_requantize(node, sum, node->add.sum);
}

/* A row at a time, as broadcasting costs divisions. */
void reference_pairwise(const struct infer_node *node, const void *const *inputs, uint8_t *output)
{
    const struct infer_shape *shape = &node->output->shape;
    size_t count = infer_shape_count(shape);
    size_t length = shape->rank > 0 ? (size_t)shape->dims[shape->rank - 1] : 1;

    for (size_t at = 0; at < count; at += length) {
        const uint8_t *rows[2];
        size_t steps[2];
        for (int k = 0; k < 2; k++) {
            const struct infer_shape *part = &node->inputs[k]->shape;
            rows[k] = (const uint8_t *)inputs[k] + reference_broadcast_index(shape, part, at);
            steps[k] = part->rank > 0 && part->dims[part->rank - 1] > 1;
        }
        for (size_t i = 0; i < length; i++)
            output[at + i] = reference_combine(node, rows[0][i * steps[0]], rows[1][i * steps[1]]);
    }
}

void reference_requantize_all(const struct infer_node *node, const void *input, uint8_t *output)
{
    const struct infer_tensor *in = node->inputs[0];
    size_t count = infer_shape_count(&in->shape);
    for (size_t i = 0; i < count; i++)
        output[i] = reference_requantize(node, reference_centred(in, input, i), node->requantize);
}

void reference_quantize(const struct infer_node *node, const float *input, uint8_t *output)
{
    const struct infer_tensor *out = node->output;
    size_t count = infer_shape_count(&out->shape);
    for (size_t i = 0; i < count; i++) {
        /* Limited first, as a huge value has no integer. One that is no number becomes the lowest.
         */
        float steps = fminf(fmaxf(input[i] / out->scale, -512), 512);
        output[i] = reference_clamp(node, out->zero_point + (int32_t)roundf(steps));
    }
}

void reference_lookup(const struct infer_node *node, const uint8_t *input, uint8_t *output)
{
    const uint8_t *table = node->table;
    size_t count = infer_shape_count(&node->output->shape);
    size_t width = infer_type_bytes(node->output->type);
    if (width == 1) {
        for (size_t i = 0; i < count; i++)
            output[i] = table[input[i]];
    } else {
        for (size_t i = 0; i < count; i++)
            memcpy(output + i * width, table + input[i] * width, width);
    }
}
