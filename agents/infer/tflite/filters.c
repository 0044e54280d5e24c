/* The operators with weights. Their inputs are the data, the weights and perhaps the biases. */
#include "agents/infer/tflite/operators.h"

int lower_weights(struct lowering *op, int rank, struct tflite_tensor *weights)
{
    int64_t type = op->node->inputs[0]->type == INFER_INT8 ? TFLITE_INT8 : TFLITE_UINT8;
    if (tflite_constant(op->reader, lower_input_index(op, 1), type, "weights", weights) < 0)
        return -1;
    if (weights->shape.rank != rank)
        return lower_refuse(op, "its weights are %s, but must have %d dimensions",
                            infer_shape_text(&weights->shape).text, rank);
    return 0;
}

static int refuse_shapes(struct lowering *op, const struct tflite_tensor *weights)
{
    return lower_refuse(op, "its weights are %s, which does not fit its input of %s",
                        infer_shape_text(&weights->shape).text,
                        infer_shape_text(&op->node->inputs[0]->shape).text);
}

static int lower_zero_point(struct lowering *op, const struct tflite_tensor *weights)
{
    enum infer_type type = op->node->inputs[0]->type;
    bool symmetric =
        weights->scales.count > 1 || (type == INFER_INT8 && op->node->op != INFER_FULLY_CONNECTED);
    int64_t low = symmetric ? 0 : infer_type_min(type);
    int64_t high = symmetric ? 0 : infer_type_max(type);

    for (size_t i = 0; i < weights->zero_points.count && i < weights->scales.count; i++) {
        int64_t zero_point = flat_integer_at(weights->zero_points, i);
        if (zero_point < low || zero_point > high)
            return lower_refuse(op, "its weights may not have the zero point %lld",
                                (long long)zero_point);
        op->node->filter.weight_zero_point = (int32_t)zero_point;
    }
    return 0;
}

static int lower_multipliers(struct lowering *op, struct flat_vector scales, size_t channels)
{
    const struct infer_tensor *in = op->node->inputs[0];
    bool per_channel = scales.count > 1;
    if (scales.count != 1 && (scales.count != channels || in->type != INFER_INT8))
        return lower_refuse(op, "its %s weights have %zu scales for %zu channels",
                            infer_type_name(in->type), scales.count, channels);

    /* TensorFlow Lite multiplies the two scales in double precision in its per-channel kernels,
     * which serve every int8 convolution, and in single precision in the rest. */
    bool in_double =
        per_channel || (in->type == INFER_INT8 && op->node->op != INFER_FULLY_CONNECTED);

    struct infer_multiplier *multipliers = lower_allocate(op, channels, sizeof *multipliers);
    if (!multipliers)
        return -1;
    op->node->filter.multipliers = multipliers;
    for (size_t i = 0; i < channels; i++) {
        float scale = flat_float_at(scales, per_channel ? i : 0);
        double product = in_double ? (double)in->scale * scale : (double)(in->scale * scale);
        if (lower_multiplier(op, product / op->node->output->scale, &multipliers[i]) < 0)
            return -1;
    }
    return 0;
}

static int lower_biases(struct lowering *op, size_t input, size_t channels)
{
    int32_t *biases = lower_allocate(op, channels, sizeof *biases);
    if (!biases)
        return -1;
    op->node->filter.biases = biases;

    int64_t index = lower_input_index(op, input);
    struct tflite_tensor stored;
    if (index == -1)
        return 0;
    if (tflite_constant(op->reader, index, TFLITE_INT32, "biases", &stored) < 0)
        return -1;
    if (stored.elements.count != channels)
        return lower_refuse(op, "it has %zu biases for %zu channels", stored.elements.count,
                            channels);
    for (size_t i = 0; i < channels; i++)
        biases[i] = (int32_t)flat_integer_at(stored.elements, i);
    return 0;
}

int lower_filter_arithmetic(struct lowering *op, const struct tflite_tensor *weights,
                            size_t bias_input, size_t channels)
{
    if (lower_multipliers(op, weights->scales, channels) < 0 || lower_zero_point(op, weights) < 0)
        return -1;
    return lower_biases(op, bias_input, channels);
}

/* What is left once the output is defined. */
static int lower_filter(struct lowering *op, const struct tflite_tensor *weights,
                        int activation_field)
{
    struct infer_filter *filter = &op->node->filter;
    const struct infer_shape *shape = &op->node->output->shape;
    size_t channels = (size_t)shape->dims[shape->rank - 1];

    filter->depth = (int)(weights->elements.count / channels);
    if (tflite_spend(op->reader, 0, infer_node_macs(op->node)) < 0 ||
        lower_filter_arithmetic(op, weights, 2, channels) < 0)
        return -1;
    filter->weights = tg_arena_memdup(&op->reader->graph->arena, flat_bytes(weights->elements),
                                      weights->elements.count);
    return lower_activation(op, activation_field);
}

static int lower_filter_window(struct lowering *op, const int *weight_dims, int channels,
                               int dilation_h_field, int dilation_w_field)
{
    struct infer_window *window = &op->node->filter.window;
    window->rows.size = weight_dims[1];
    window->rows.dilation = (int)flat_integer(op->options, dilation_h_field, 4, 1);
    window->columns.size = weight_dims[2];
    window->columns.dilation = (int)flat_integer(op->options, dilation_w_field, 4, 1);
    return lower_window(op, window, channels);
}

int lower_conv(struct lowering *op)
{
    struct tflite_tensor weights;
    const int *dims = weights.shape.dims;
    if (lower_weights(op, 4, &weights) < 0 ||
        lower_filter_window(op, dims, dims[0], CONV_DILATION_H, CONV_DILATION_W) < 0)
        return -1;

    int input_channels = op->node->inputs[0]->shape.dims[3];
    int groups = input_channels / dims[3];
    if (groups * dims[3] != input_channels || dims[0] % groups != 0)
        return refuse_shapes(op, &weights);
    op->node->filter.groups = groups;
    return lower_filter(op, &weights, CONV_ACTIVATION);
}

int lower_depthwise(struct lowering *op)
{
    struct tflite_tensor weights;
    const int *dims = weights.shape.dims;
    if (lower_weights(op, 4, &weights) < 0 ||
        lower_filter_window(op, dims, dims[3], DEPTHWISE_DILATION_H, DEPTHWISE_DILATION_W) < 0)
        return -1;

    /* The options state a depth multiplier too, but the shapes decide. */
    int input_channels = op->node->inputs[0]->shape.dims[3];
    if (dims[0] != 1 || dims[3] % input_channels != 0)
        return refuse_shapes(op, &weights);
    op->node->filter.groups = input_channels;
    return lower_filter(op, &weights, DEPTHWISE_ACTIVATION);
}

int lower_fully_connected(struct lowering *op)
{
    struct tflite_tensor weights;
    if (flat_integer(op->options, FULLY_CONNECTED_WEIGHTS_FORMAT, 1, 0) != 0)
        return lower_refuse(op, "its weights are shuffled; convert the model without that");
    if (lower_weights(op, 2, &weights) < 0)
        return -1;

    struct infer_shape shape = op->node->inputs[0]->shape;
    int count = (int)infer_shape_count(&shape);
    int depth = weights.shape.dims[1];
    if (!flat_integer(op->options, FULLY_CONNECTED_KEEP_DIMS, 1, 0))
        shape = (struct infer_shape){2, {count / depth, depth}};
    if (count % depth != 0 || shape.rank == 0 || shape.dims[shape.rank - 1] != depth)
        return refuse_shapes(op, &weights);

    shape.dims[shape.rank - 1] = weights.shape.dims[0];
    op->node->filter.groups = 1;
    if (lower_output_like_input(op, &shape) < 0)
        return -1;
    return lower_filter(op, &weights, FULLY_CONNECTED_ACTIVATION);
}
