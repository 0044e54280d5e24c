#include "agents/infer/peakshift/kernel.h"

#include "agents/infer/peakshift/compiler.h"
#include "common/macros.h"

enum {
    COORDINATE_LIMIT = INT16_MAX - 4 * CORE_PIXELS,
    TAP_STEP_LIMIT = UINT8_MAX + 1,

    /* An average is the sum times this, scaled back. The scaling's first rounding then errs by far
     * less than the distance from any sum to a tie, so the two roundings act as one. */
    AVERAGE_GAIN = 128,
};

static const struct infer_axis one_tap = {.size = 1, .stride = 1, .dilation = 1};

static struct infer_window whole_image(const struct layout *layout)
{
    struct infer_window window = {one_tap, one_tap};
    window.rows.size = layout->height;
    window.columns.size = layout->width;
    return window;
}

static int64_t axis_span(const struct infer_axis *axis, int outputs)
{
    return (int64_t)(outputs - 1) * axis->stride + (int64_t)(axis->size - 1) * axis->dilation + 1;
}

static struct core_limits limits_of(const struct infer_node *node)
{
    const struct infer_tensor *output = node->output;
    return (struct core_limits){layout_byte(output, output->zero_point),
                                layout_byte(output, node->low), layout_byte(output, node->high)};
}

static const char *lower_filter(struct kernel *kernel)
{
    const struct infer_filter *filter = &kernel->node->filter;
    kernel->layer.weight_zero = layout_byte(kernel->input, filter->weight_zero_point);
    if (kernel->node->op != INFER_FULLY_CONNECTED) {
        kernel->window = filter->window;
        kernel->depthwise =
            filter->groups == kernel->in.channels && filter->groups == kernel->out.channels;
        return NULL;
    }

    if (filter->depth == kernel->in.channels && layout_same_pixels(&kernel->in, &kernel->out))
        return NULL;
    if (kernel->out.height * kernel->out.width > 1 || kernel->out.images != kernel->in.images)
        return "its rows are neither the pixels nor the images of its input";
    kernel->window = whole_image(&kernel->in);
    return NULL;
}

static const char *lower_average(struct kernel *kernel)
{
    const struct infer_window *window = &kernel->node->pool;
    if (window->rows.padding > 0 || window->columns.padding > 0 ||
        axis_span(&window->rows, kernel->out.height) > kernel->in.height ||
        axis_span(&window->columns, kernel->out.width) > kernel->in.width)
        return "the core cannot average windows that overhang the input";

    kernel->window = *window;
    kernel->gain = AVERAGE_GAIN;
    kernel->multiplier =
        infer_multiplier_of(1.0 / AVERAGE_GAIN / window->rows.size / window->columns.size);
    kernel->layer.input_zero = layout_byte(kernel->input, 0);
    kernel->layer.limits.zero = layout_byte(kernel->output, 0);
    return NULL;
}

static const char *lower_mean(struct kernel *kernel)
{
    const bool *reduces = kernel->node->mean.reduces;
    if (kernel->input->shape.rank != 4 || reduces[0] || !reduces[1] || !reduces[2] || reduces[3])
        return "the core takes a mean only over rows and columns";

    kernel->window = whole_image(&kernel->in);
    kernel->gain = 1;
    kernel->multiplier = kernel->node->mean.multiplier;
    return NULL;
}

static bool broadcasts(const struct infer_node *add)
{
    return !infer_shape_equal(&add->inputs[0]->shape, &add->inputs[1]->shape);
}

/* The first input passes through the array unchanged, and the second is its residual. */
static const char *lower_add(struct kernel *kernel)
{
    if (broadcasts(kernel->node))
        return "the core adds only tensors of the same shape";

    kernel->add = kernel->node;
    kernel->residual = kernel->node->inputs[1];
    kernel->gain = 1;
    kernel->multiplier = infer_multiplier_of(1);
    kernel->layer.limits = (struct core_limits){kernel->layer.input_zero, 0, UINT8_MAX};
    kernel->layer.flags = CORE_LAYER_ADDS;
    return NULL;
}

static const char *lower(struct kernel *kernel)
{
    switch (kernel->node->op) {
    case INFER_CONV:
    case INFER_DEPTHWISE:
    case INFER_FULLY_CONNECTED:
        return lower_filter(kernel);
    case INFER_AVERAGE_POOL:
        return lower_average(kernel);
    case INFER_MEAN:
        return lower_mean(kernel);
    case INFER_ADD:
        return lower_add(kernel);
    default:
        return "the core lacks this operator";
    }
}

static bool reads_own_position(const struct infer_axis *axis)
{
    return axis->size == 1 && axis->stride == 1 && axis->padding == 0;
}

static void flatten(struct layout *layout)
{
    layout->images = 1;
    layout->height = layout->plane_words / CORE_BEAT_WORDS;
    layout->width = CORE_BEAT_WORDS;
    layout->image_words = layout->plane_words;
}

/* A stride means nothing to a single output, nor a dilation to a single tap. */
static void simplify(struct infer_axis *axis, int outputs)
{
    if (outputs == 1)
        axis->stride = 1;
    if (axis->size == 1)
        axis->dilation = 1;
}

static void choose_geometry(struct kernel *kernel)
{
    struct infer_window *window = &kernel->window;
    simplify(&window->rows, kernel->out.height);
    simplify(&window->columns, kernel->out.width);

    kernel->flat = reads_own_position(&window->rows) && reads_own_position(&window->columns) &&
                   kernel->in.width == kernel->out.width &&
                   layout_same_pixels(&kernel->in, &kernel->out);
    if (kernel->flat) {
        flatten(&kernel->in);
        flatten(&kernel->out);
        kernel->row_unit = CORE_PIXELS / CORE_BEAT_WORDS;
    } else {
        kernel->row_unit = kernel->out.width % CORE_BEAT_WORDS == 0 ? 1 : CORE_BEAT_WORDS;
    }

    /* See cnn_route.sv. */
    if (!kernel->depthwise || window->columns.dilation > 1)
        kernel->taps_per_step = 1;
    else
        kernel->taps_per_step = window->columns.stride == 2 ? 2 : CORE_LANES / 2;
}

static bool within_coordinates(const struct infer_axis *axis, int inputs, int outputs)
{
    int64_t reach = axis_span(axis, outputs + CORE_PIXELS) + 2 * (int64_t)axis->dilation;
    return inputs + (int64_t)axis->padding <= COORDINATE_LIMIT && reach <= COORDINATE_LIMIT;
}

/* Fills in the loops of the layer's descriptor. */
static const char *describe(struct kernel *kernel)
{
    const struct infer_axis *rows = &kernel->window.rows;
    const struct infer_axis *columns = &kernel->window.columns;
    if (!kernel->flat && (!within_coordinates(rows, kernel->in.height, kernel->out.height) ||
                          !within_coordinates(columns, kernel->in.width, kernel->out.width)))
        return "its rows or columns pass the core's 16-bit coordinates";

    int rows_per_step = kernel->depthwise ? 2 : 1;
    int tap_rows = divide_up(rows->size, rows_per_step);
    int tap_columns = divide_up(columns->size, kernel->taps_per_step);
    int planes = kernel->depthwise ? 1 : kernel->in.planes;
    if (tap_rows > TAP_STEP_LIMIT || tap_columns > TAP_STEP_LIMIT)
        return "its window is too long for the core";
    if ((int64_t)tap_rows * tap_columns * planes > CORE_WEIGHT_ROWS - CORE_PARAMETER_ROWS)
        return "the weights of eight outputs do not fit the core's weight RAM";
    kernel->steps = tap_rows * tap_columns * planes;

    struct core_layer *layer = &kernel->layer;
    bool single = columns->stride > 2;
    layer->flags |= (kernel->depthwise ? CORE_LAYER_DEPTHWISE : 0) |
                    (columns->stride == 2 ? CORE_LAYER_SKIPS : 0) |
                    (single ? CORE_LAYER_SINGLE : 0);
    layer->last_tap_row = (uint8_t)(tap_rows - 1);
    layer->last_tap_column = (uint8_t)(tap_columns - 1);
    layer->last_plane = (uint16_t)(planes - 1);
    layer->width = (uint16_t)(kernel->flat ? CORE_FEATURE_WORDS : kernel->in.width);
    layer->left = (int16_t)-columns->padding;
    layer->row_stride = (uint16_t)rows->stride;
    layer->row_step = (uint16_t)(rows->stride * kernel->in.width);
    layer->tap_row_stride = (uint16_t)(rows_per_step * rows->dilation);
    layer->tap_row_step = (uint16_t)(layer->tap_row_stride * kernel->in.width);
    layer->group_stride = (uint16_t)(columns->stride * (single ? 1 : CORE_PIXELS));
    layer->tap_column_stride = (uint16_t)(kernel->taps_per_step * columns->dilation);
    layer->weight_step = (uint16_t)(kernel->gain ? 0 : kernel_block_rows(kernel));
    return NULL;
}

int kernel_input_words(const struct kernel *kernel, int rows)
{
    const struct layout *in = &kernel->in;
    int64_t words = axis_span(&kernel->window.rows, rows) * in->width;
    int64_t rounding = in->width % CORE_BEAT_WORDS == 0 ? 0 : 2 * (CORE_BEAT_WORDS - 1);
    return (int)TG_MIN(words + rounding, in->image_words);
}

int kernel_output_words(const struct kernel *kernel, int rows)
{
    return round_up(TG_MIN(rows, kernel->out.height) * kernel->out.width, CORE_BEAT_WORDS);
}

const char *kernel_init(struct kernel *kernel, const struct infer_node *node)
{
    const struct infer_tensor *input = node->inputs[0];
    *kernel = (struct kernel){
        .node = node,
        .input = input,
        .output = node->output,
        .in = layout_of(input),
        .out = layout_of(node->output),
        .window = {one_tap, one_tap},
        .layer = {.op = CORE_OP_LAYER,
                  .input_zero = layout_byte(input, input->zero_point),
                  .limits = limits_of(node)},
    };
    const char *refusal = lower(kernel);
    if (refusal)
        return refusal;
    if (kernel->gain)
        kernel->depthwise = true;

    choose_geometry(kernel);
    refusal = describe(kernel);
    if (refusal)
        return refusal;

    int64_t planes = kernel->depthwise ? 1 : kernel->in.planes;
    if (planes * kernel_input_words(kernel, kernel->row_unit) > CORE_FEATURE_WORDS)
        return "the input under one row of outputs does not fit the core's feature RAM";
    if (kernel_output_words(kernel, kernel->row_unit) > kernel_output_room(kernel))
        return "one row of outputs does not fit the core's output RAM";
    return NULL;
}

bool kernel_gather(struct kernel *kernel)
{
    const struct infer_node *node = kernel->node;
    if (node->op != INFER_CONV || node->filter.groups != 1 || kernel->depthwise)
        return false;
    struct layout windows = layout_of_windows(node);
    if (2 * windows.planes > kernel->steps || layout_bytes(&windows) > INFER_ELEMENT_LIMIT)
        return false;

    kernel->in = windows;
    kernel->out = layout_of(node->output);
    kernel->window = (struct infer_window){one_tap, one_tap};
    kernel->layer.flags = 0;
    choose_geometry(kernel);
    describe(kernel);
    return true;
}

bool kernel_fuse(struct kernel *kernel, const struct infer_node *add)
{
    if (kernel->add || add->op != INFER_ADD || add->inputs[0] == add->inputs[1] ||
        (add->inputs[0] != kernel->output && add->inputs[1] != kernel->output) ||
        kernel_output_words(kernel, kernel->row_unit) > CORE_RESIDUAL_WORDS)
        return false;

    /* The ADD subtracts the zero point that the core has just added, which a pool does not. */
    if (kernel->layer.limits.zero != layout_byte(kernel->output, kernel->output->zero_point))
        return false;

    kernel->add = add;
    kernel->residual = add->inputs[add->inputs[0] == kernel->output];
    kernel->output = add->output;
    kernel->layer.flags |= CORE_LAYER_ADDS;
    return true;
}

struct core_add kernel_add_descriptor(const struct kernel *kernel)
{
    const struct infer_add *add = &kernel->add->add;
    int residual = kernel->add->inputs[1] == kernel->residual;
    return (struct core_add){
        .op = CORE_OP_ADD,
        .residual_zero = layout_byte(kernel->residual, kernel->residual->zero_point),
        .limits = limits_of(kernel->add),
        .own = kernel_multiplier(add->inputs[!residual]),
        .residual = kernel_multiplier(add->inputs[residual]),
        .sum = kernel_multiplier(add->sum),
    };
}

const char *peakshift_refusal(const struct infer_node *node)
{
    if (!infer_type_is_byte(node->inputs[0]->type) || !infer_type_is_byte(node->output->type))
        return "the core works only on int8 and uint8";
    if (node->op != INFER_RESHAPE)
        return kernel_init(&(struct kernel){0}, node);

    struct layout in = layout_of(node->inputs[0]);
    struct layout out = layout_of(node->output);
    return layout_same_pixels(&in, &out) ? NULL : "it moves elements in the core's layout";
}
