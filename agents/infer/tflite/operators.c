/* The table of supported operators, and those that have no weights. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "agents/infer/tflite/lower.h"
#include "common/macros.h"

static int broadcast(struct lowering *op, struct infer_shape *shape)
{
    const struct infer_shape *a = &op->node->inputs[0]->shape;
    const struct infer_shape *b = &op->node->inputs[1]->shape;
    shape->rank = TG_MAX(a->rank, b->rank);
    for (int back = 1; back <= shape->rank; back++) {
        int in_a = back <= a->rank ? a->dims[a->rank - back] : 1;
        int in_b = back <= b->rank ? b->dims[b->rank - back] : 1;
        if (in_a != in_b && in_a != 1 && in_b != 1)
            return lower_refuse(op, "it cannot broadcast %s with %s", infer_shape_text(a).text,
                                infer_shape_text(b).text);
        shape->dims[shape->rank - back] = TG_MAX(in_a, in_b);
    }
    return 0;
}

static int lower_add(struct lowering *op)
{
    struct infer_node *node = op->node;
    struct infer_shape shape = {0};
    if (broadcast(op, &shape) < 0 || lower_output_like_input(op, &shape) < 0)
        return -1;

    double common = 2.0 * TG_MAX(node->inputs[0]->scale, node->inputs[1]->scale);
    for (int i = 0; i < 2; i++)
        node->add.inputs[i] = infer_multiplier_of(node->inputs[i]->scale / common);
    double sum = common / ldexp(node->output->scale, INFER_ADD_SHIFT);
    if (lower_multiplier(op, sum, &node->add.sum) < 0)
        return -1;
    return lower_activation(op, ADD_ACTIVATION);
}

static int lower_pool(struct lowering *op)
{
    struct infer_window *window = &op->node->pool;
    const int *dims = op->node->inputs[0]->shape.dims;
    *window = (struct infer_window){
        .rows = {.size = (int)flat_integer(op->options, POOL_HEIGHT, 4, 0), .dilation = 1},
        .columns = {.size = (int)flat_integer(op->options, POOL_WIDTH, 4, 0), .dilation = 1},
    };
    if (lower_window(op, window, dims[3]) < 0)
        return -1;

    uint64_t taps = (uint64_t)TG_MIN(window->rows.size, dims[1]) *
                    (uint64_t)TG_MIN(window->columns.size, dims[2]);
    if (tflite_spend(op->reader, 0, taps * infer_shape_count(&op->node->output->shape)) < 0)
        return -1;
    return lower_activation(op, POOL_ACTIVATION);
}

/* Marks the listed dimensions of the input. Negative numbers count from the last. */
static int mark_axes(struct lowering *op, struct flat_vector axes, bool *marked)
{
    int rank = op->node->inputs[0]->shape.rank;
    if (axes.count > 2 * INFER_RANK_LIMIT)
        return lower_refuse(op, "it lists %zu axes", axes.count);
    for (size_t i = 0; i < axes.count; i++) {
        int axis = (int)flat_integer_at(axes, i);
        if (axis < -rank || axis >= rank)
            return lower_refuse(op, "its input has no axis %d", axis);
        marked[axis < 0 ? axis + rank : axis] = true;
    }
    return 0;
}

static struct infer_shape without_axes(const struct infer_shape *shape, const bool *marked,
                                       bool keep_as_one)
{
    struct infer_shape rest = {0};
    for (int i = 0; i < shape->rank; i++)
        if (!marked[i] || keep_as_one)
            rest.dims[rest.rank++] = marked[i] ? 1 : shape->dims[i];
    return rest;
}

static int lower_mean(struct lowering *op)
{
    const struct infer_tensor *in = op->node->inputs[0];
    struct infer_mean *mean = &op->node->mean;
    struct tflite_tensor axes;
    if (tflite_constant(op->reader, lower_input_index(op, 1), TFLITE_INT32, "axes", &axes) < 0 ||
        mark_axes(op, axes.elements, mean->reduces) < 0)
        return -1;

    bool keep_dims = flat_integer(op->options, REDUCER_KEEP_DIMS, 1, 0);
    struct infer_shape shape = without_axes(&in->shape, mean->reduces, keep_dims);
    struct infer_multiplier ratio;
    if (lower_output_like_input(op, &shape) < 0 ||
        lower_multiplier(op, (double)in->scale / op->node->output->scale, &ratio) < 0)
        return -1;

    /* Divide the multiplier by the count, shifting first to keep what bits the exponent allows. */
    uint64_t count = infer_shape_count(&in->shape) / infer_shape_count(&shape);
    int shift = TG_MIN(63 - __builtin_clzll(count), 31 + ratio.exponent);
    mean->multiplier.mantissa = (int32_t)(((uint64_t)ratio.mantissa << shift) / count);
    mean->multiplier.exponent = ratio.exponent - shift;
    return 0;
}

static int lower_quantize(struct lowering *op)
{
    const struct infer_tensor *in = op->node->inputs[0];
    if (lower_output(op, &in->shape) < 0)
        return -1;
    return lower_multiplier(op, (double)in->scale / op->node->output->scale, &op->node->requantize);
}

static int lower_same_bytes(struct lowering *op, const struct infer_shape *shape)
{
    const struct infer_shape *in = &op->node->inputs[0]->shape;
    if (lower_output_like_input(op, shape) < 0)
        return -1;
    shape = &op->node->output->shape;
    if (infer_shape_count(shape) != infer_shape_count(in))
        return lower_refuse(op, "it cannot turn %s into %s", infer_shape_text(in).text,
                            infer_shape_text(shape).text);
    return 0;
}

static int lower_reshape(struct lowering *op)
{
    struct flat_vector dims = flat_vector(op->options, RESHAPE_NEW_SHAPE, 4);
    int64_t index = lower_input_index(op, 1);
    if (index != -1) {
        struct tflite_tensor stored;
        if (tflite_constant(op->reader, index, TFLITE_INT32, "new shape", &stored) < 0)
            return -1;
        dims = stored.elements;
    }
    if (dims.count > INFER_RANK_LIMIT)
        return lower_refuse(op, "its new shape has over %d dimensions", INFER_RANK_LIMIT);
    if (dims.count == 0)
        return lower_same_bytes(op, NULL);

    /* One dimension may be -1, for whatever is left. */
    struct infer_shape shape = {.rank = (int)dims.count};
    int left = (int)infer_shape_count(&op->node->inputs[0]->shape);
    int *open = NULL;
    for (int i = 0; i < shape.rank; i++) {
        shape.dims[i] = (int)flat_integer_at(dims, (size_t)i);
        if (shape.dims[i] == -1)
            open = &shape.dims[i];
        else if (shape.dims[i] > 0)
            left /= shape.dims[i];
    }
    if (open)
        *open = TG_MAX(left, 1);
    return lower_same_bytes(op, &shape);
}

static int lower_squeeze(struct lowering *op)
{
    const struct infer_shape *in = &op->node->inputs[0]->shape;
    struct flat_vector axes = flat_vector(op->options, SQUEEZE_DIMS, 4);
    bool marked[INFER_RANK_LIMIT] = {0};
    for (int i = 0; axes.count == 0 && i < in->rank; i++)
        marked[i] = in->dims[i] == 1;
    if (mark_axes(op, axes, marked) < 0)
        return -1;
    struct infer_shape shape = without_axes(in, marked, false);
    return lower_same_bytes(op, &shape);
}

/* `step` is how far one unit of the input moves the exponent, with 26 fraction bits. */
static const int32_t *tabulate_exps(struct tg_arena *arena, struct infer_multiplier step)
{
    int32_t *exps = tg_arena_calloc(arena, UINT8_MAX + 1, sizeof *exps);
    int32_t reach = (31 << 26) >> step.exponent; /* beyond it, they count as 0 */
    for (int32_t below = 0; below <= TG_MIN(reach, UINT8_MAX); below++)
        exps[below] = infer_exp(infer_scale(-below, step));
    return exps;
}

static int lower_softmax(struct lowering *op)
{
    const struct infer_tensor *in = op->node->inputs[0];
    double beta = flat_float(op->options, SOFTMAX_BETA);
    double step = beta * in->scale * 0x1p26;
    if (in->shape.rank == 0)
        return lower_refuse(op, "its input has no dimensions");
    if (!(step > 1))
        return lower_refuse(op, "its beta of %g is too small for its input's scale", beta);
    if (lower_output(op, &in->shape) < 0)
        return -1;

    const struct infer_tensor *out = op->node->output;
    if (out->zero_point != infer_type_min(out->type) || fabs(out->scale * 256.0 - 1) > 0.01)
        return lower_refuse(op, "its output must have the scale 1/256 and the zero point %d",
                            infer_type_min(out->type));
    op->node->softmax.exps =
        tabulate_exps(&op->reader->graph->arena, infer_multiplier_of(fmin(step, INT32_MAX)));
    return 0;
}

static const struct rule {
    const char *name;
    enum infer_op op;
    size_t input_count; /* of the node; the operator's further inputs are parameters */
    int (*lower)(struct lowering *op);
} rules[] = {
    {"ADD", INFER_ADD, 2, lower_add},
    {"AVERAGE_POOL_2D", INFER_AVERAGE_POOL, 1, lower_pool},
    {"CONV_2D", INFER_CONV, 1, lower_conv},
    {"DEPTHWISE_CONV_2D", INFER_DEPTHWISE, 1, lower_depthwise},
    {"FULLY_CONNECTED", INFER_FULLY_CONNECTED, 1, lower_fully_connected},
    {"MAX_POOL_2D", INFER_MAX_POOL, 1, lower_pool},
    {"MEAN", INFER_MEAN, 1, lower_mean},
    {"QUANTIZE", INFER_REQUANTIZE, 1, lower_quantize},
    {"RESHAPE", INFER_RESHAPE, 1, lower_reshape},
    {"SOFTMAX", INFER_SOFTMAX, 1, lower_softmax},
    {"SQUEEZE", INFER_RESHAPE, 1, lower_squeeze},
};

static const struct rule *find_rule(const char *name)
{
    for (size_t i = 0; i < TG_COUNT(rules); i++)
        if (strcmp(rules[i].name, name) == 0)
            return &rules[i];
    return NULL;
}

bool lower_supports(const char *name)
{
    return find_rule(name) != NULL;
}

int lower_operator(struct tflite_reader *reader, const char *name, struct flat_table table,
                   struct infer_node *node)
{
    const struct rule *rule = find_rule(name);
    assert(rule);
    struct flat_vector outputs = flat_vector(table, OPERATOR_OUTPUTS, 4);
    if (outputs.count != 1)
        return tflite_refuse(reader, "it has %zu outputs rather than one", outputs.count);

    struct lowering op = {
        .reader = reader,
        .inputs = flat_vector(table, OPERATOR_INPUTS, 4),
        .output = flat_integer_at(outputs, 0),
        .options = flat_table(table, OPERATOR_OPTIONS),
        .node = node,
    };
    node->op = rule->op;
    node->input_count = rule->input_count;
    node->inputs = tg_arena_calloc(&reader->graph->arena, node->input_count, sizeof *node->inputs);
    for (size_t i = 0; i < node->input_count; i++) {
        node->inputs[i] = tflite_use(reader, lower_input_index(&op, i));
        if (!node->inputs[i])
            return -1;
    }
    return rule->lower(&op);
}
