#include "agents/infer/tflite/lower.h"

#include <math.h>

#include "agents/infer/reference/reference.h"
#include "common/macros.h"

enum {
    SPAN_LIMIT = 1 << 24 /* of a window or a stride, so that positions fit an int */
};

void *lower_allocate(struct lowering *op, size_t count, size_t size)
{
    if (tflite_spend(op->reader, (uint64_t)count * size, 0) < 0)
        return NULL;
    return tg_arena_calloc(&op->reader->graph->arena, count, size);
}

static int set_output(struct lowering *op, struct infer_tensor *output)
{
    if (!output)
        return -1;
    op->result = output;
    op->node->output = output;
    op->node->low = infer_type_min(output->type);
    op->node->high = infer_type_max(output->type);
    return 0;
}

int lower_output_of_any_type(struct lowering *op, const struct infer_shape *shape)
{
    return set_output(op, tflite_define(op->reader, op->output, shape));
}

int lower_temporary(struct lowering *op, const struct infer_tensor *like,
                    const struct infer_shape *shape)
{
    return set_output(op, tflite_temporary(op->reader, like, shape));
}

int lower_output(struct lowering *op, const struct infer_shape *shape)
{
    if (lower_output_of_any_type(op, shape) < 0)
        return -1;
    if (!infer_type_is_byte(op->result->type))
        return lower_refuse(op, "its output is %s; quantise the whole model to 8 bits",
                            infer_type_name(op->result->type));
    return 0;
}

int lower_output_like_input(struct lowering *op, const struct infer_shape *shape)
{
    if (lower_output_of_any_type(op, shape) < 0)
        return -1;
    for (size_t i = 0; i < op->node->input_count; i++)
        if (op->node->inputs[i]->type != op->result->type)
            return lower_refuse(op, "it mixes %s and %s",
                                infer_type_name(op->node->inputs[i]->type),
                                infer_type_name(op->result->type));
    return 0;
}

/* Sizes and anchors are worked out now, as other operators' parameters are made from them. */
static bool fold(struct lowering *op)
{
    const struct infer_node *node = op->node;
    bool foldable = !infer_type_is_byte(node->output->type) && node->op != INFER_DETECT;
    const void **inputs = tg_calloc(node->input_count, sizeof *inputs);
    for (size_t i = 0; i < node->input_count; i++) {
        inputs[i] = node->inputs[i]->constant;
        foldable = foldable && inputs[i];
    }
    if (foldable) {
        void *elements =
            tg_arena_calloc(&op->reader->graph->arena, infer_tensor_bytes(node->output), 1);
        reference_run_node(node, inputs, elements);
        op->result->constant = elements;
    }
    free(inputs);
    return foldable;
}

void lower_begin(struct lowering *op, enum infer_op kind, const struct infer_tensor *input)
{
    const struct infer_tensor **inputs =
        tg_arena_memdup(&op->reader->graph->arena, &input, sizeof input);
    *op->node = (struct infer_node){.op = kind, .inputs = inputs, .input_count = 1};
}

void lower_emit(struct lowering *op)
{
    if (!op->result->constant && !fold(op))
        TG_PUSH(&op->reader->nodes, *op->node);
    lower_begin(op, INFER_RESHAPE, op->result);
}

int lower_same_bytes(struct lowering *op, const struct infer_shape *shape)
{
    const struct infer_shape *in = &lower_input(op)->shape;
    op->node->op = INFER_RESHAPE;
    if (lower_output_like_input(op, shape) < 0)
        return -1;
    shape = &op->result->shape;
    if (infer_shape_count(shape) != infer_shape_count(in))
        return lower_refuse(op, "it cannot turn %s into %s", infer_shape_text(in).text,
                            infer_shape_text(shape).text);
    return 0;
}

static int32_t quantize(const struct infer_tensor *tensor, float real)
{
    /* In single precision, as TensorFlow Lite does it. */
    float value = (float)tensor->zero_point + roundf(real / tensor->scale);
    return (int32_t)TG_CLAMP(value, infer_type_min(tensor->type), infer_type_max(tensor->type));
}

void lower_limit_to(struct infer_node *node, float low, float high)
{
    node->low = quantize(node->output, low);
    node->high = quantize(node->output, high);
}

int lower_activation(struct lowering *op, int field)
{
    switch (flat_integer(op->options, field, 1, TFLITE_ACTIVATION_NONE)) {
    case TFLITE_ACTIVATION_NONE:
        return 0;
    case TFLITE_RELU:
        lower_limit_to(op->node, 0, INFINITY);
        return 0;
    case TFLITE_RELU_N1_TO_1:
        lower_limit_to(op->node, -1, 1);
        return 0;
    case TFLITE_RELU6:
        lower_limit_to(op->node, 0, 6);
        return 0;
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
    if (lower_require_picture(op) < 0)
        return -1;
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
