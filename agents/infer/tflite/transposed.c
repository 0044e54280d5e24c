/* TRANSPOSE_CONV, as an ordinary convolution.
 *
 * With a stride of s, input position i adds tap k to output position i * s + k - padding. So the
 * outputs fall into s phases, each of which sees every sth tap, backwards. One convolution computes
 * all the phases side by side as channels, and a transposition interleaves them. Nothing is spent
 * on the zeros that spreading the input out would bring. */
#include <string.h>

#include "agents/infer/tflite/operators.h"
#include "agents/infer/tflite/view.h"
#include "common/macros.h"

enum {
    INPUT_SHAPE = 0,
    INPUT_BIASES = 3,
    STRIDE_LIMIT = 1 << 10,
};

struct phases {
    int size;   /* of the operator's window */
    int count;  /* its stride */
    int length; /* of its output */
    int first;  /* the phase of the first output */
    int blocks; /* the length of the convolution's output */
    struct infer_axis axis;
};

static int plan_phases(struct lowering *op, int stride_field, int size, int length,
                       struct phases *phases)
{
    int stride = (int)flat_integer(op->options, stride_field, 4, 0);
    if (stride < 1 || stride > STRIDE_LIMIT || length < 1)
        return lower_refuse(op, "a stride of %d to a length of %d is out of range", stride, length);

    /* The padding is that of the convolution which this one undoes. */
    bool same =
        flat_integer(op->options, WINDOW_PADDING, 1, TFLITE_PADDING_SAME) == TFLITE_PADDING_SAME;
    int starts = (length + stride - (same ? 1 : size)) / stride;
    int padding = TG_CLAMP(((starts - 1) * stride + size - length) / 2, 0, size - 1);
    int taps = (size + stride - 1) / stride;
    *phases = (struct phases){
        .size = size,
        .count = stride,
        .length = length,
        .first = padding % stride,
        .blocks = (padding % stride + length + stride - 1) / stride,
        .axis = {.size = taps, .stride = 1, .dilation = 1, .padding = taps - 1 - padding / stride},
    };
    return 0;
}

/* The tap of the operator's window that a tap of one phase's stands for. It may be past the end. */
static int original_tap(const struct phases *phases, int phase, int tap)
{
    return phase + (phases->axis.size - 1 - tap) * phases->count;
}

static int deal_weights(struct lowering *op, const struct tflite_tensor *stored,
                        const struct phases *rows, const struct phases *columns)
{
    struct infer_filter *filter = &op->node->filter;
    const int *dims = stored->shape.dims;
    int channels = op->result->shape.dims[3];
    uint8_t *next = lower_allocate(op, (size_t)channels, (size_t)filter->depth);
    if (!next)
        return -1;
    filter->weights = next;

    for (int channel = 0; channel < channels; channel++) {
        int phase = channel / dims[0];
        for (int tap = 0; tap < rows->axis.size * columns->axis.size; tap++, next += dims[3]) {
            int row = original_tap(rows, phase / columns->count, tap / columns->axis.size);
            int column = original_tap(columns, phase % columns->count, tap % columns->axis.size);
            if (row < rows->size && column < columns->size) {
                int at = ((channel % dims[0] * dims[1] + row) * dims[2] + column) * dims[3];
                memcpy(next, flat_bytes(stored->elements) + at, (size_t)dims[3]);
            } else {
                memset(next, filter->weight_zero_point, (size_t)dims[3]);
            }
        }
    }
    return 0;
}

/* Gives each phase the items that the operator has for its channels. */
static const void *for_each_phase(struct lowering *op, const void *items, size_t bytes, int phases)
{
    uint8_t *copies = lower_allocate(op, (size_t)phases, bytes);
    for (size_t i = 0; copies && i < (size_t)phases; i++)
        memcpy(copies + i * bytes, items, bytes);
    return copies;
}

static int emit_convolution(struct lowering *op, const struct tflite_tensor *weights,
                            const struct phases *rows, const struct phases *columns)
{
    struct infer_filter *filter = &op->node->filter;
    const int *in = lower_input(op)->shape.dims;
    size_t channels = (size_t)weights->shape.dims[0];
    int phases = rows->count * columns->count;
    struct infer_shape shape = {
        4, {in[0], rows->blocks, columns->blocks, lower_length((int64_t)channels * phases)}};
    struct infer_tensor like;
    if (tflite_describe(op->reader, op->output, &like) < 0)
        return -1;
    if (like.type != lower_input(op)->type)
        return lower_refuse(op, "its input and output have different types");

    filter->window = (struct infer_window){rows->axis, columns->axis};
    filter->groups = 1;
    filter->depth = rows->axis.size * columns->axis.size * in[3];
    if (lower_temporary(op, &like, &shape) < 0 ||
        tflite_spend(op->reader, 0, infer_node_macs(op->node)) < 0 ||
        lower_filter_arithmetic(op, weights, INPUT_BIASES, channels) < 0 ||
        lower_activation(op, TRANSPOSE_CONV_ACTIVATION) < 0 ||
        deal_weights(op, weights, rows, columns) < 0)
        return -1;
    filter->biases = for_each_phase(op, filter->biases, channels * sizeof *filter->biases, phases);
    filter->multipliers =
        for_each_phase(op, filter->multipliers, channels * sizeof *filter->multipliers, phases);
    if (!filter->biases || !filter->multipliers)
        return -1;
    lower_emit(op);
    return 0;
}

static int interleave(struct lowering *op, const struct phases *rows, const struct phases *columns,
                      int channels)
{
    int batch = lower_input(op)->shape.dims[0];
    struct infer_shape split = {
        6, {batch, rows->blocks, columns->blocks, rows->count, columns->count, channels}};
    struct view interleaved = view_transposed(&split, (const int[]){0, 1, 3, 2, 4, 5});
    if (view_emit(op, &interleaved) < 0)
        return -1;

    struct infer_shape whole = {
        4, {batch, rows->blocks * rows->count, columns->blocks * columns->count, channels}};
    struct view cropped = view_of(&whole);
    cropped.walks[1].first = rows->first;
    cropped.walks[1].count = rows->length;
    cropped.walks[2].first = columns->first;
    cropped.walks[2].count = columns->length;
    return view_lower(op, &cropped, NULL);
}

int lower_transpose_conv(struct lowering *op)
{
    struct tflite_tensor weights;
    if (lower_require_picture(op) < 0 || lower_weights(op, 4, &weights) < 0)
        return -1;
    const int *out = lower_exactly(op, INPUT_SHAPE, "output's shape", 4);
    if (!out)
        return -1;

    const struct infer_shape *in = &lower_input(op)->shape;
    const int *dims = weights.shape.dims;
    if (dims[3] != in->dims[3] || dims[0] != out[3] || out[0] != in->dims[0])
        return lower_refuse(op,
                            "its weights are %s, which does not fit its input of %s or its output",
                            infer_shape_text(&weights.shape).text, infer_shape_text(in).text);

    struct phases rows;
    struct phases columns;
    if (plan_phases(op, WINDOW_STRIDE_H, dims[1], out[1], &rows) < 0 ||
        plan_phases(op, WINDOW_STRIDE_W, dims[2], out[2], &columns) < 0 ||
        emit_convolution(op, &weights, &rows, &columns) < 0)
        return -1;
    return interleave(op, &rows, &columns, dims[0]);
}
