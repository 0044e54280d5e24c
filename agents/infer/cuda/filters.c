/* The steps of filters, with their weights in the orders that conv.cuh and depthwise.cuh read. */
#include "agents/infer/cuda/step.h"

#define FOUR_TIMES(byte) ((uint8_t)(byte)*0x01010101U)

static size_t ceiling(size_t count, size_t unit)
{
    return (count + unit - 1) / unit;
}

static size_t channel_count(const struct infer_node *node)
{
    return (size_t)node->output->shape.dims[node->output->shape.rank - 1];
}

/* What is taken from a weight, and from their zero point, to make it a signed byte. */
static int32_t weight_drop(const struct infer_node *node)
{
    return 128 - infer_lift(node->inputs[0]);
}

static int32_t stored_weight(const struct infer_node *node, size_t channel, size_t k)
{
    size_t index = node->op == INFER_DEPTHWISE ? k * channel_count(node) + channel
                                               : channel * (size_t)node->filter.depth + k;
    return infer_element(node->inputs[0]->type, node->filter.weights, index);
}

static int8_t signed_weight(const struct infer_node *node, size_t channel, size_t k)
{
    return (int8_t)(stored_weight(node, channel, k) - weight_drop(node));
}

/* The upper word of what common.cuh adds to a product, or -1 if the sum could overflow. */
static int64_t folded_addend(struct infer_multiplier by, int32_t zero_point)
{
    int shift = -by.exponent - 1;
    if (shift < 0)
        return -1;
    int64_t addend = (INT64_C(1) << shift >> 1) + ((int64_t)zero_point << shift);
    return addend < (1 << 30) - 1 ? addend : -1;
}

/* A multiplier of 0 has any exponent. */
static struct infer_multiplier multiplier_at(const struct infer_node *node, size_t channel)
{
    struct infer_multiplier by = node->filter.multipliers[channel];
    return by.mantissa ? by : (struct infer_multiplier){0, -1};
}

static struct cuda_filter filter_of(const struct infer_node *node)
{
    const struct infer_tensor *input = node->inputs[0];
    struct cuda_range range = cuda_range_of(node);
    bool saturates = range.zero_point == 0 && range.low == 0 && range.high == UINT8_MAX;
    struct cuda_filter filter = {
        .weight_offset = FOUR_TIMES(node->filter.weight_zero_point - weight_drop(node)),
        .padding = FOUR_TIMES(infer_lifted_zero(input)),
        .rounding = saturates ? CUDA_SATURATED : CUDA_FOLDED,
        .range = range,
    };
    for (size_t channel = 0; channel < channel_count(node); channel++)
        if (folded_addend(multiplier_at(node, channel), range.zero_point) < 0)
            filter.rounding = CUDA_STEPWISE;
    return filter;
}

static struct cuda_channel channel_of(const struct infer_node *node,
                                      const struct cuda_filter *filter, size_t channel)
{
    uint32_t weight_sum = 0;
    for (size_t k = 0; k < (size_t)node->filter.depth; k++)
        weight_sum += (uint32_t)(stored_weight(node, channel, k) - node->filter.weight_zero_point);
    struct infer_multiplier by = multiplier_at(node, channel);
    bool is_folded = filter->rounding != CUDA_STEPWISE;
    return (struct cuda_channel){
        .bias = (int32_t)((uint32_t)node->filter.biases[channel] -
                          (uint8_t)filter->padding * weight_sum),
        .mantissa = by.mantissa,
        .addend = (int32_t)folded_addend(by, filter->range.zero_point),
        .shift = is_folded ? -by.exponent - 1 : by.exponent,
    };
}

/* Convolutions */

/* A fully connected layer's rows are pictures of one pixel. */
static struct cuda_window conv_window(const struct infer_node *node)
{
    if (node->op == INFER_CONV)
        return cuda_window_of(node, &node->filter.window);
    struct cuda_axis point = {1, cuda_divisor_of(1), .taps = 1, .stride = 1, .dilation = 1};
    return (struct cuda_window){point, point, (uint32_t)node->filter.depth,
                                (uint32_t)channel_count(node)};
}

static bool is_one_to_one(const struct cuda_axis *axis)
{
    return axis->taps == 1 && axis->stride == 1 && axis->padding == 0 &&
           axis->input_size == axis->output_size.value;
}

struct variant {
    enum cuda_kernel kernel;
    size_t span;  /* the bytes of a pixel that a lane reads in a step */
    size_t piece; /* and at a time, through the table; 0 if there is none */
};

static struct variant choose_variant(const struct cuda_conv *conv)
{
    bool is_dense = conv->group_inputs == conv->window.input_channels &&
                    is_one_to_one(&conv->window.rows) && is_one_to_one(&conv->window.columns);
    if (conv->depth <= CUDA_SLICE && is_dense && conv->depth % 8 == 0)
        return (struct variant){CUDA_conv_shallow_dense, 8, 0};
    if (conv->group_inputs % 16 == 0)
        return is_dense ? (struct variant){CUDA_conv_deep_dense, 16, 0}
                        : (struct variant){CUDA_conv_deep_by_16, 16, 16};
    if (conv->group_inputs % 8 == 0)
        return (struct variant){CUDA_conv_deep_by_8, 16, 8};
    return conv->depth <= CUDA_SLICE ? (struct variant){CUDA_conv_shallow_by_1, 8, 1}
                                     : (struct variant){CUDA_conv_deep_by_1, 16, 1};
}

static void add_taps(struct cuda_conv *conv, struct variant variant, struct tg_buffer *constants)
{
    const struct cuda_window *window = &conv->window;
    size_t count = conv->steps * 4 * variant.span / variant.piece;
    struct cuda_tap *taps = cuda_add_table(constants, count * sizeof *taps, &conv->taps);
    for (uint32_t i = 0, k = 0; i < count; i++, k += variant.piece) {
        uint32_t tap = k / conv->group_inputs;
        uint32_t row = tap / (uint32_t)window->columns.taps * (uint32_t)window->rows.dilation;
        uint32_t column = tap % (uint32_t)window->columns.taps * (uint32_t)window->columns.dilation;
        uint32_t offset = (row * window->columns.input_size + column) * window->input_channels +
                          k % conv->group_inputs;
        taps[i] = k < conv->depth ? (struct cuda_tap){row, column, offset, conv->filter.padding}
                                  : (struct cuda_tap){.row = 1U << 31};
    }
}

/* Where a weight lies within its strip, which is [step][slice][half][lane][pair][8 bytes]. */
static size_t place_in_strip(size_t channel, size_t k, size_t span)
{
    size_t slice = k / (4 * span) * (span / 8) + k % span / 8;
    size_t pair = channel % 8 / 2;
    size_t column = channel / 8 * 2 + channel % 2;
    size_t lane = 4 * column + k / span % 4;
    return (((2 * slice + pair / 2) * CUDA_WARP + lane) * 2 + pair % 2) * 8 + k % 8;
}

/* The channel's number if every group were padded to whole strips. */
static size_t padded_channel(const struct cuda_conv *conv, size_t channel)
{
    return channel / conv->group_outputs * conv->group_strips.value * CUDA_TILE +
           channel % conv->group_outputs;
}

static void add_strips(const struct infer_node *node, struct cuda_conv *conv, size_t span,
                       struct tg_buffer *constants)
{
    size_t strip_bytes = conv->steps * 4 * span * CUDA_TILE;
    int8_t *weights =
        cuda_add_table(constants, conv->strips.value * strip_bytes, &conv->filter.weights);
    for (size_t channel = 0; channel < channel_count(node); channel++) {
        size_t at = padded_channel(conv, channel);
        int8_t *strip = weights + at / CUDA_TILE * strip_bytes;
        for (size_t k = 0; k < conv->depth; k++)
            strip[place_in_strip(at % CUDA_TILE, k, span)] = signed_weight(node, channel, k);
    }

    /* Within a strip, neighbouring lanes read neighbouring entries. */
    struct cuda_channel *channels = cuda_add_table(
        constants, sizeof *channels * conv->strips.value * CUDA_TILE, &conv->filter.channels);
    for (size_t channel = 0; channel < channel_count(node); channel++) {
        size_t at = padded_channel(conv, channel);
        channels[at - at % CUDA_TILE + at % 8 * 4 + at % CUDA_TILE / 8] =
            channel_of(node, &conv->filter, channel);
    }
}

struct cuda_step cuda_conv_step(const struct infer_node *node, struct tg_buffer *constants)
{
    uint32_t groups = node->op == INFER_CONV ? (uint32_t)node->filter.groups : 1;
    struct cuda_conv conv = {
        .filter = filter_of(node),
        .window = conv_window(node),
        .depth = (uint32_t)node->filter.depth,
    };
    conv.group_inputs = conv.window.input_channels / groups;
    conv.group_outputs = conv.window.output_channels / groups;
    conv.group_strips = cuda_divisor_of(ceiling(conv.group_outputs, CUDA_TILE));
    conv.strips = cuda_divisor_of(groups * conv.group_strips.value);

    struct variant variant = choose_variant(&conv);
    conv.steps = (uint32_t)ceiling(conv.depth, 4 * variant.span);
    if (variant.piece)
        add_taps(&conv, variant, constants);
    add_strips(node, &conv, variant.span, constants);

    size_t pixels = infer_shape_count(&node->output->shape) / channel_count(node);
    struct cuda_step step = cuda_step_of(node, variant.kernel, pixels);
    step.group_items = CUDA_TILE;
    step.group_threads = (uint64_t)conv.strips.value * CUDA_WARP;
    step.loops = variant.span == 8;
    step.arguments.conv = conv;
    return step;
}

bool cuda_absorb_add(struct cuda_step *step, const struct infer_node *add)
{
    size_t own = add->inputs[1] == step->output;
    const struct infer_tensor *other = add->inputs[!own];
    if (step->loops || step->arguments.conv.group_outputs % 8 != 0 ||
        !infer_shape_equal(&other->shape, &step->output->shape))
        return false;
    step->other = other;
    step->output = add->output;
    step->arguments.conv.residual = cuda_sum_of(add, own);
    return true;
}

/* Depthwise */

static bool is_plain_3x3(const struct cuda_depthwise *args)
{
    const struct cuda_axis *rows = &args->window.rows;
    const struct cuda_axis *columns = &args->window.columns;
    return args->width == 4 && rows->taps == 3 && columns->taps == 3 && rows->dilation == 1 &&
           columns->dilation == 1 && rows->stride <= 2 && columns->stride <= 2;
}

static void add_depthwise_tables(const struct infer_node *node, struct cuda_depthwise *args,
                                 struct tg_buffer *constants)
{
    size_t items = args->pixel_items.value;
    size_t depth = (size_t)node->filter.depth;
    bool by_rows = is_plain_3x3(args);
    int8_t *weights =
        cuda_add_table(constants, 4 * items * (by_rows ? 3 * 4 : depth), &args->filter.weights);
    for (size_t channel = 0; channel < channel_count(node); channel++) {
        size_t place = channel / args->width * 4 + channel % args->width;
        for (size_t k = 0; k < depth; k++)
            weights[by_rows ? (k / 3 * 4 * items + place) * 4 + k % 3 : k * 4 * items + place] =
                signed_weight(node, channel, k);
    }

    struct cuda_channel *channels =
        cuda_add_table(constants, 4 * items * sizeof *channels, &args->filter.channels);
    for (size_t channel = 0; channel < channel_count(node); channel++)
        channels[channel % args->width * items + channel / args->width] =
            channel_of(node, &args->filter, channel);
}

struct cuda_step cuda_depthwise_step(const struct infer_node *node, struct tg_buffer *constants)
{
    size_t channels = channel_count(node);
    struct cuda_depthwise args = {
        .filter = filter_of(node),
        .window = cuda_window_of(node, &node->filter.window),
        .repeats = cuda_divisor_of(channels / (size_t)node->filter.groups),
        .output_rows = (uint32_t)node->output->shape.dims[1],
    };
    args.width = args.repeats.value == 1 && channels % 4 == 0 ? 4 : 1;
    args.pixel_items = cuda_divisor_of(channels / args.width);
    add_depthwise_tables(node, &args, constants);

    enum cuda_kernel kernel = CUDA_depthwise;
    if (is_plain_3x3(&args)) {
        bool halves = args.window.rows.stride == 2;
        kernel = halves ? CUDA_depthwise_3x3_halved : CUDA_depthwise_3x3;
        args.window.rows.output_size =
            cuda_divisor_of(ceiling(args.output_rows, halves ? CUDA_HALVED_BAND : CUDA_BAND));
    }
    size_t row_items = infer_shape_count(&node->output->shape) / args.width / args.output_rows;
    struct cuda_step step =
        cuda_step_of(node, kernel, row_items * args.window.rows.output_size.value);
    step.arguments.depthwise = args;
    return step;
}
