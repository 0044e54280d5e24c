#include "agents/infer/tflite/lower.h"

#include <math.h>

#include "common/macros.h"

enum {
    SPAN_LIMIT = 1 << 24 /* of a window or a stride, so that positions fit an int */
};

int64_t lower_input_index(const struct lowering *op, size_t n)
{
    return n < op->inputs.count ? flat_integer_at(op->inputs, n) : -1;
}

int lower_output(struct lowering *op, const struct infer_shape *shape)
{
    struct infer_node *node = op->node;
    node->output = tflite_define(op->reader, op->output, shape);
    if (!node->output)
        return -1;
    node->low = infer_type_min(node->output->type);
    node->high = infer_type_max(node->output->type);
    return 0;
}

int lower_output_like_input(struct lowering *op, const struct infer_shape *shape)
{
    if (lower_output(op, shape) < 0)
        return -1;
    for (size_t i = 0; i < op->node->input_count; i++)
        if (op->node->inputs[i]->type != op->node->output->type)
            return lower_refuse(op, "it mixes int8 and uint8");
    return 0;
}

static int32_t quantize(const struct infer_tensor *tensor, float real)
{
    /* In single precision, as TensorFlow Lite does it. */
    float value = (float)tensor->zero_point + roundf(real / tensor->scale);
    return (int32_t)TG_CLAMP(value, infer_type_min(tensor->type), infer_type_max(tensor->type));
}

static int limit_to(struct infer_node *node, float low, float high)
{
    node->low = quantize(node->output, low);
    node->high = quantize(node->output, high);
    return 0;
}

int lower_activation(struct lowering *op, int field)
{
    switch (flat_integer(op->options, field, 1, TFLITE_ACTIVATION_NONE)) {
    case TFLITE_ACTIVATION_NONE:
        return 0;
    case TFLITE_RELU:
        return limit_to(op->node, 0, INFINITY);
    case TFLITE_RELU_N1_TO_1:
        return limit_to(op->node, -1, 1);
    case TFLITE_RELU6:
        return limit_to(op->node, 0, 6);
    default:
        return lower_refuse(op, "its fused activation is not RELU, RELU6 or RELU_N1_TO_1");
    }
}

/* Replaces the input's length along the axis with the output's. */
static int lower_axis(struct lowering *op, struct infer_axis *axis, int stride_field, int *length)
{
    int64_t padding = flat_integer(op->options, WINDOW_PADDING, 1, TFLITE_PADDING_SAME);
    int64_t span = ((int64_t)axis->size - 1) * axis->dilation + 1;
    axis->stride = (int)flat_integer(op->options, stride_field, 4, 0);
    if (axis->size < 1 || axis->dilation < 1 || axis->stride < 1 || span > SPAN_LIMIT ||
        axis->stride > SPAN_LIMIT)
        return lower_refuse(op, "a window of %d with stride %d and dilation %d is out of range",
                            axis->size, axis->stride, axis->dilation);
    if (padding != TFLITE_PADDING_SAME && padding != TFLITE_PADDING_VALID)
        return lower_refuse(op, "its padding is neither SAME nor VALID");

    int starts = padding == TFLITE_PADDING_SAME ? *length : *length - (int)span + 1;
    if (starts < 1)
        return lower_refuse(op, "its window spans %d, but its input only %d", (int)span, *length);
    int count = (starts + axis->stride - 1) / axis->stride;
    axis->padding = TG_MAX((count - 1) * axis->stride + (int)span - *length, 0) / 2;
    *length = count;
    return 0;
}

int lower_window(struct lowering *op, struct infer_window *window, int channels)
{
    struct infer_shape shape = op->node->inputs[0]->shape;
    if (shape.rank != 4)
        return lower_refuse(op, "its input is %s, but must have four dimensions",
                            infer_shape_text(&shape).text);
    shape.dims[3] = channels;
    if (lower_axis(op, &window->rows, WINDOW_STRIDE_H, &shape.dims[1]) < 0 ||
        lower_axis(op, &window->columns, WINDOW_STRIDE_W, &shape.dims[2]) < 0)
        return -1;
    return lower_output_like_input(op, &shape);
}

int lower_multiplier(struct lowering *op, double real, struct infer_multiplier *multiplier)
{
    if (!(real >= 0 && real <= 0x1p30))
        return lower_refuse(op, "its scales give the unusable multiplier %g", real);
    *multiplier = infer_multiplier_of(real);
    return 0;
}
