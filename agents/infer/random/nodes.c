/* One random node of each kind. Multipliers are sized so that most results are not clamped. */
#include <math.h>

#include "agents/infer/random/builder.h"

static void *allocate(struct builder *builder, int count, size_t size)
{
    return tg_arena_calloc(&builder->graph->arena, (size_t)count, size);
}

static const void *make_elements(struct builder *builder, enum infer_type type, int count)
{
    uint8_t *elements = allocate(builder, count, 1);
    random_fill(&builder->rng, type, elements, (size_t)count);
    return elements;
}

static const struct infer_tensor *make_constant(struct builder *builder, enum infer_type type,
                                                struct infer_shape shape)
{
    struct infer_tensor *tensor = random_tensor(builder, type, shape);
    tensor->constant = make_elements(builder, type, (int)infer_shape_count(&shape));
    return tensor;
}

static bool odd_shape(struct builder *builder, int chances)
{
    return !builder->limits.plain_shapes && one_in(builder, chances);
}

static bool odd_value(struct builder *builder, int chances)
{
    return !builder->limits.plain_values && one_in(builder, chances);
}

/* Within a factor of four. A mantissa of one half makes ties in both roundings common. */
static struct infer_multiplier multiplier_near(struct builder *builder, double real)
{
    struct infer_multiplier result = infer_multiplier_of(real);
    result.exponent += draw(builder, -1, 1);
    result.mantissa = one_in(builder, 4) ? 1 << 30 : draw(builder, 1 << 30, INT32_MAX);
    return result;
}

static struct infer_multiplier extreme_multiplier(struct builder *builder)
{
    static const int32_t mantissas[] = {0, 1, 1 << 30, INT32_MAX};
    int32_t mantissa = mantissas[draw(builder, 0, TG_COUNT(mantissas) - 1)];
    return (struct infer_multiplier){mantissa, draw(builder, -31, one_in(builder, 2) ? -1 : 31)};
}

static struct infer_tensor *make_output(struct builder *builder, struct infer_node *node,
                                        enum infer_type type, struct infer_shape shape)
{
    struct infer_tensor *output = random_tensor(builder, type, shape);
    node->low = infer_type_min(type);
    node->high = infer_type_max(type);
    return output;
}

/* Of the input's type, and at times with an activation such as RELU, RELU6 or RELU_N1_TO_1. */
static struct infer_tensor *make_activated(struct builder *builder, struct infer_node *node,
                                           struct infer_shape shape)
{
    struct infer_tensor *output = make_output(builder, node, node->inputs[0]->type, shape);
    if (one_in(builder, 2))
        node->low =
            one_in(builder, 4) ? draw(builder, node->low, output->zero_point) : output->zero_point;
    if (one_in(builder, 4))
        node->high = draw(builder, (output->zero_point + node->high + 1) / 2, node->high);
    return output;
}

/* Pads as SAME or VALID does, and returns the size of the output. */
static int pad_axis(struct infer_axis *axis, int size, bool same)
{
    int extent = (axis->size - 1) * axis->dilation + 1;
    if (!same && extent <= size)
        return (size - extent) / axis->stride + 1;
    int result = (size + axis->stride - 1) / axis->stride;
    axis->padding = TG_MAX((result - 1) * axis->stride + extent - size, 0) / 2;
    return result;
}

static void make_odd(struct builder *builder, struct infer_axis *axis, bool dilates)
{
    axis->size = draw(builder, 1, 5);
    axis->stride = draw(builder, 1, 3);
    axis->dilation = dilates && one_in(builder, 2) ? draw(builder, 2, 4) : 1;
}

/* As a PAD that was folded into the window does. */
static void pad_more(struct builder *builder, struct infer_axis *axis, int *output_size)
{
    axis->padding += draw(builder, 0, 3);
    *output_size += draw(builder, 0, 3);
}

/* Gives the shape its new rows and columns. */
static struct infer_window make_window(struct builder *builder, const struct infer_node *node,
                                       struct infer_shape *shape)
{
    struct infer_axis axis = {.size = 3, .stride = 1, .dilation = 1};
    if (node->op == INFER_CONV && one_in(builder, 2))
        axis.size = 1;
    if (one_in(builder, 4))
        axis.stride = 2;
    struct infer_window window = {axis, axis};
    bool is_filter = node->op == INFER_CONV || node->op == INFER_DEPTHWISE;
    if (odd_shape(builder, 3)) {
        make_odd(builder, &window.rows, is_filter);
        make_odd(builder, &window.columns, is_filter);
    }
    bool same = !one_in(builder, 4);
    shape->dims[1] = pad_axis(&window.rows, shape->dims[1], same);
    shape->dims[2] = pad_axis(&window.columns, shape->dims[2], same);
    if (is_filter && odd_shape(builder, 6)) {
        pad_more(builder, &window.rows, &shape->dims[1]);
        pad_more(builder, &window.columns, &shape->dims[2]);
    }
    return window;
}

static void make_weights(struct builder *builder, struct infer_node *node, int channels)
{
    struct infer_filter *filter = &node->filter;
    enum infer_type type = node->inputs[0]->type;
    filter->weights = make_elements(builder, type, channels * filter->depth);
    if (type == INFER_UINT8 || odd_value(builder, 8))
        filter->weight_zero_point = random_element(builder, type);

    int32_t *biases = allocate(builder, channels, sizeof *biases);
    struct infer_multiplier *multipliers = allocate(builder, channels, sizeof *multipliers);
    double spread = 6000 * sqrt(filter->depth);
    bool extreme = odd_value(builder, 3);
    for (int c = 0; c < channels; c++) {
        biases[c] = draw(builder, -(int)spread, (int)spread);
        multipliers[c] = multiplier_near(builder, 40 / spread);
        if (extreme && one_in(builder, 4))
            multipliers[c] = extreme_multiplier(builder);
        if (extreme && one_in(builder, 4))
            biases[c] = (int32_t)((uint32_t)biases[c] + ((uint32_t)draw(builder, 1, 3) << 30));
    }
    filter->biases = biases;
    filter->multipliers = multipliers;
}

static struct infer_tensor *conv(struct builder *builder, struct infer_node *node)
{
    struct infer_filter *filter = &node->filter;
    struct infer_shape shape = node->inputs[0]->shape;
    filter->window = make_window(builder, node, &shape);
    filter->groups = odd_shape(builder, 3) ? draw(builder, 2, 4) : 1;
    if (shape.dims[3] % filter->groups != 0)
        filter->groups = 1;
    filter->depth =
        filter->window.rows.size * filter->window.columns.size * shape.dims[3] / filter->groups;
    shape.dims[3] = (random_channels(builder) + filter->groups - 1) / filter->groups;
    shape.dims[3] *= filter->groups;
    make_weights(builder, node, shape.dims[3]);
    return make_activated(builder, node, shape);
}

static struct infer_tensor *depthwise(struct builder *builder, struct infer_node *node)
{
    struct infer_filter *filter = &node->filter;
    struct infer_shape shape = node->inputs[0]->shape;
    filter->window = make_window(builder, node, &shape);
    filter->groups = shape.dims[3];
    filter->depth = filter->window.rows.size * filter->window.columns.size;
    if (shape.dims[3] <= builder->limits.channels / 2 && odd_shape(builder, 3))
        shape.dims[3] *= draw(builder, 2, 3);
    make_weights(builder, node, shape.dims[3]);
    return make_activated(builder, node, shape);
}

static struct infer_tensor *fully_connected(struct builder *builder, struct infer_node *node)
{
    struct infer_shape shape = node->inputs[0]->shape;
    if (one_in(builder, 2))
        shape = (struct infer_shape){
            4, {shape.dims[0], 1, 1, shape.dims[1] * shape.dims[2] * shape.dims[3]}};
    node->filter.groups = 1;
    node->filter.depth = shape.dims[3];
    shape.dims[3] = random_channels(builder);
    make_weights(builder, node, shape.dims[3]);
    return make_activated(builder, node, shape);
}

/* The oldest tensor that could take the place of this one. */
static const struct infer_tensor *oldest_like(const struct infer_graph *graph,
                                              const struct infer_tensor *tensor)
{
    const struct infer_tensor *other = graph->input;
    for (size_t i = 0;
         other->type != tensor->type || !infer_shape_equal(&other->shape, &tensor->shape); i++)
        other = graph->nodes[i].output;
    return other;
}

/* An earlier tensor, or a constant that may need broadcasting; either may come first. */
static void add_operand(struct builder *builder, struct infer_node *node)
{
    const struct infer_tensor *first = node->inputs[0];
    const struct infer_tensor *second = oldest_like(builder->graph, first);
    if (odd_shape(builder, 2)) {
        struct infer_shape shape = {.rank = draw(builder, 0, 4)};
        for (int i = 0; i < shape.rank; i++)
            shape.dims[i] = one_in(builder, 3) ? 1 : first->shape.dims[4 - shape.rank + i];
        second = make_constant(builder, first->type, shape);
    }
    bool swapped = one_in(builder, 2);
    node->inputs[swapped] = first;
    node->inputs[!swapped] = second;
    node->input_count = 2;
}

static struct infer_tensor *add(struct builder *builder, struct infer_node *node)
{
    struct infer_shape shape = node->inputs[0]->shape;
    add_operand(builder, node);
    int larger = draw(builder, 0, 1);
    node->add.inputs[larger] = infer_multiplier_of(0.5);
    node->add.inputs[!larger] = multiplier_near(builder, 0.1);
    node->add.sum = multiplier_near(builder, 0.9 / (1 << INFER_ADD_SHIFT));
    return make_activated(builder, node, shape);
}

static struct infer_tensor *pool(struct builder *builder, struct infer_node *node)
{
    struct infer_shape shape = node->inputs[0]->shape;
    if (one_in(builder, 4)) {
        node->pool = (struct infer_window){{shape.dims[1], 1, 1, 0}, {shape.dims[2], 1, 1, 0}};
        shape.dims[1] = shape.dims[2] = 1;
    } else {
        node->pool = make_window(builder, node, &shape);
    }
    return make_activated(builder, node, shape);
}

static struct infer_tensor *mean(struct builder *builder, struct infer_node *node)
{
    struct infer_shape shape = node->inputs[0]->shape;
    bool odd = odd_shape(builder, 2);
    int count = 1;
    for (int i = 0; i < shape.rank; i++) {
        node->mean.reduces[i] = odd ? one_in(builder, 2) : i == 1 || i == 2;
        if (node->mean.reduces[i]) {
            count *= shape.dims[i];
            shape.dims[i] = 1;
        }
    }
    node->mean.multiplier = multiplier_near(builder, 1.0 / count);
    return make_output(builder, node, node->inputs[0]->type, shape);
}

static struct infer_tensor *requantize(struct builder *builder, struct infer_node *node)
{
    const struct infer_tensor *input = node->inputs[0];
    enum infer_type type = one_in(builder, 2) ? INFER_INT8 : INFER_UINT8;
    struct infer_tensor *output = make_output(builder, node, type, input->shape);
    node->requantize = multiplier_near(builder, 0.9);
    if (one_in(builder, 2)) {
        node->requantize = infer_multiplier_of(1);
        output->zero_point = input->zero_point - infer_type_min(input->type) + node->low;
    }
    return output;
}

static struct infer_tensor *reshape(struct builder *builder, struct infer_node *node)
{
    const struct infer_tensor *input = node->inputs[0];
    const int *dims = input->shape.dims;
    struct infer_shape shape = {4, {dims[0], dims[2], dims[1], dims[3]}};
    struct infer_tensor *output = make_output(builder, node, input->type, shape);
    output->zero_point = input->zero_point;
    return output;
}

static struct infer_tensor *softmax(struct builder *builder, struct infer_node *node)
{
    int32_t *exps = allocate(builder, 256, sizeof *exps);
    int32_t step = draw(builder, 1 << 18, 1 << 23);
    for (int distance = 0; distance < 256; distance++)
        exps[distance] = infer_exp(-distance * step);
    node->softmax.exps = exps;

    const struct infer_tensor *input = node->inputs[0];
    struct infer_tensor *output = make_output(builder, node, input->type, input->shape);
    output->zero_point = node->low;
    return output;
}

static struct infer_tensor *multiply(struct builder *builder, struct infer_node *node)
{
    struct infer_shape shape = node->inputs[0]->shape;
    add_operand(builder, node);
    node->multiply = multiplier_near(builder, 0.01);
    return make_activated(builder, node, shape);
}

static const void *make_table(struct builder *builder, int count)
{
    uint8_t *table = allocate(builder, count, 1);
    for (int i = 0; i < count; i++)
        table[i] = (uint8_t)draw(builder, 0, UINT8_MAX);
    return table;
}

static struct infer_tensor *lookup(struct builder *builder, struct infer_node *node)
{
    node->table = make_table(builder, 256);
    enum infer_type type = one_in(builder, 2) ? INFER_INT8 : INFER_UINT8;
    return make_output(builder, node, type, node->inputs[0]->shape);
}

static struct infer_tensor *lookup_pair(struct builder *builder, struct infer_node *node)
{
    struct infer_shape shape = node->inputs[0]->shape;
    add_operand(builder, node);
    node->table = make_table(builder, 256 * 256);
    return make_output(builder, node, node->inputs[0]->type, shape);
}

/* Each axis is padded or sliced, forwards or backwards, and at times two change places. */
static struct infer_tensor *gather(struct builder *builder, struct infer_node *node)
{
    const struct infer_tensor *input = node->inputs[0];
    struct infer_shape shape = input->shape;
    int rank = draw(builder, 1, 4);
    bool transposes = rank > 2 && one_in(builder, 3);
    for (int axis = 0; axis < rank; axis++) {
        int source = transposes && axis >= rank - 2 ? 2 * rank - 3 - axis : axis;
        int size = input->shape.dims[source];
        int step = one_in(builder, 4) ? draw(builder, -1, 2) : 1;
        int start = step < 0 ? size - 1 : draw(builder, -1, 1);
        int change = axis == 0 ? 0 : draw(builder, -2, 2);
        shape.dims[axis] = TG_MAX(size + change, 1);
        int32_t *offsets = allocate(builder, shape.dims[axis], sizeof *offsets);
        for (int i = 0, at = start; i < shape.dims[axis]; i++, at += step)
            offsets[i] = at >= 0 && at < size ? at * infer_shape_stride(&input->shape, source)
                                              : INFER_GATHER_FILL;
        node->gather.offsets[axis] = offsets;
    }
    node->gather.rank = rank;
    node->gather.run = infer_shape_stride(&shape, rank - 1);
    node->gather.fill = (uint8_t)random_element(builder, input->type);
    return make_output(builder, node, input->type, shape);
}

static struct infer_tensor *concatenate(struct builder *builder, struct infer_node *node)
{
    const struct infer_tensor *first = node->inputs[0];
    int axis = draw(builder, 1, 3);
    struct infer_shape shape = first->shape;
    shape.dims[axis] = draw(builder, 1, 3);
    node->inputs[node->input_count++] = make_constant(builder, first->type, shape);
    shape.dims[axis] += first->shape.dims[axis];
    if (one_in(builder, 2)) {
        node->inputs[node->input_count++] = oldest_like(builder->graph, first);
        shape.dims[axis] += first->shape.dims[axis];
    }
    node->blocks = (int)infer_shape_count(&shape) / infer_shape_stride(&shape, axis - 1);
    return make_output(builder, node, first->type, shape);
}

static const struct infer_sample *make_samples(struct builder *builder, enum infer_type type,
                                               int old_size, int new_size)
{
    struct infer_sample *samples = allocate(builder, new_size, sizeof *samples);
    for (int i = 0; i < new_size; i++) {
        int before = i * old_size / new_size;
        int rest = i * old_size % new_size;
        int in_1024ths = 1024 * rest / new_size;
        float fraction =
            type == INFER_INT8 ? (float)in_1024ths / 1024 : (float)rest / (float)new_size;
        samples[i] = (struct infer_sample){before, TG_MIN(before + 1, old_size - 1), fraction};
    }
    return samples;
}

static struct infer_tensor *interpolate(struct builder *builder, struct infer_node *node)
{
    const struct infer_tensor *input = node->inputs[0];
    struct infer_shape shape = input->shape;
    shape.dims[1] = draw(builder, 1, builder->limits.side);
    shape.dims[2] = draw(builder, 1, builder->limits.side);
    node->interpolate.rows =
        make_samples(builder, input->type, input->shape.dims[1], shape.dims[1]);
    node->interpolate.columns =
        make_samples(builder, input->type, input->shape.dims[2], shape.dims[2]);
    return make_output(builder, node, input->type, shape);
}

static struct infer_tensor *(*const makers[])(struct builder *, struct infer_node *) = {
    [INFER_CONV] = conv,
    [INFER_DEPTHWISE] = depthwise,
    [INFER_FULLY_CONNECTED] = fully_connected,
    [INFER_ADD] = add,
    [INFER_AVERAGE_POOL] = pool,
    [INFER_MAX_POOL] = pool,
    [INFER_MEAN] = mean,
    [INFER_REQUANTIZE] = requantize,
    [INFER_RESHAPE] = reshape,
    [INFER_SOFTMAX] = softmax,
    [INFER_MULTIPLY] = multiply,
    [INFER_LOOKUP] = lookup,
    [INFER_LOOKUP_PAIR] = lookup_pair,
    [INFER_GATHER] = gather,
    [INFER_CONCATENATE] = concatenate,
    [INFER_INTERPOLATE] = interpolate,
};

struct infer_tensor *random_node(struct builder *builder, struct infer_node *node)
{
    return makers[node->op](builder, node);
}

uint64_t random_ops(void)
{
    uint64_t ops = 0;
    for (size_t op = 0; op < TG_COUNT(makers); op++)
        if (makers[op])
            ops |= UINT64_C(1) << op;
    return ops;
}
