/* The operators that combine two tensors element by element. Beyond ADD and MUL, each becomes a
 * table of its results. Ratios of scales are in the precision that TensorFlow Lite gives them. */
#include <math.h>

#include "agents/infer/reference/reference.h"
#include "agents/infer/tflite/operators.h"
#include "common/macros.h"

enum {
    BYTES = UINT8_MAX + 1,
    SQUARE_SHIFT = 7,
};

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

static int define_output(struct lowering *op)
{
    struct infer_shape shape = {0};
    return broadcast(op, &shape) < 0 ? -1 : lower_output_like_input(op, &shape);
}

/* With one constant number as an operand, the node is a function of the other alone. */
static int simplify(struct lowering *op)
{
    struct infer_node pair = *op->node;
    size_t fixed = pair.inputs[0]->constant ? 0 : 1;
    const struct infer_tensor *variable = pair.inputs[1 - fixed];
    if (!pair.inputs[fixed]->constant || infer_shape_count(&pair.inputs[fixed]->shape) > 1 ||
        !infer_shape_equal(&variable->shape, &pair.output->shape))
        return 0;

    op->node->inputs = &pair.inputs[1 - fixed];
    op->node->input_count = 1;
    uint8_t *table = lower_table(op);
    if (!table)
        return -1;
    uint8_t bytes[2];
    bytes[fixed] = *(const uint8_t *)pair.inputs[fixed]->constant;
    for (int byte = 0; byte < BYTES; byte++) {
        bytes[1 - fixed] = (uint8_t)byte;
        table[byte] = reference_combine(&pair, bytes[0], bytes[1]);
    }
    return 0;
}

/* What a function of two elements needs. */
struct operands {
    int32_t zero_points[3]; /* of the inputs and the output */
    struct infer_multiplier by[3];
};

/* From stored values to one, which will be clamped. */
typedef int64_t pair_function(const struct operands *with, int32_t a, int32_t b);

static int tabulate(struct lowering *op, pair_function *function, struct operands *with)
{
    struct infer_node *node = op->node;
    uint8_t *table = lower_allocate(op, BYTES, BYTES);
    if (!table)
        return -1;
    with->zero_points[0] = node->inputs[0]->zero_point;
    with->zero_points[1] = node->inputs[1]->zero_point;
    with->zero_points[2] = node->output->zero_point;

    int32_t lowest = infer_type_min(node->output->type);
    for (int32_t a = lowest; a < lowest + BYTES; a++) {
        for (int32_t b = lowest; b < lowest + BYTES; b++) {
            int64_t value = function(with, a, b);
            table[BYTES * (uint8_t)a + (uint8_t)b] =
                (uint8_t)TG_CLAMP(value, node->low, node->high);
        }
    }
    node->table = table;
    return simplify(op);
}

/* Sets the multipliers that bring both inputs to one scale, and returns that. */
static double common_scale(const struct infer_node *node, struct infer_multiplier *by)
{
    double common = 2.0 * TG_MAX(node->inputs[0]->scale, node->inputs[1]->scale);
    for (int i = 0; i < 2; i++)
        by[i] = infer_multiplier_of(node->inputs[i]->scale / common);
    return common;
}

static int prepare_sum(struct lowering *op, struct infer_multiplier *inputs,
                       struct infer_multiplier *sum)
{
    if (define_output(op) < 0)
        return -1;
    double common = common_scale(op->node, inputs);
    if (lower_multiplier(op, common / ldexp(op->result->scale, INFER_ADD_SHIFT), sum) < 0)
        return -1;
    return lower_activation(op, ARITHMETIC_ACTIVATION);
}

static bool has_sizes(const struct lowering *op)
{
    return lower_input(op)->type == INFER_INT32;
}

static int64_t add_sizes(int64_t a, int64_t b)
{
    return a + b;
}

int lower_add(struct lowering *op)
{
    if (has_sizes(op))
        return lower_size_arithmetic(op, add_sizes);
    return prepare_sum(op, op->node->add.inputs, &op->node->add.sum) < 0 ? -1 : simplify(op);
}

static int64_t multiply_sizes(int64_t a, int64_t b)
{
    return a * b;
}

int lower_mul(struct lowering *op)
{
    struct infer_node *node = op->node;
    if (has_sizes(op))
        return lower_size_arithmetic(op, multiply_sizes);
    if (define_output(op) < 0)
        return -1;
    float ratio = node->inputs[0]->scale * node->inputs[1]->scale / node->output->scale;
    if (lower_multiplier(op, ratio, &node->multiply) < 0 ||
        lower_activation(op, ARITHMETIC_ACTIVATION) < 0)
        return -1;
    return simplify(op);
}

static int32_t difference(const struct operands *with, int32_t a, int32_t b, int shift)
{
    return infer_scale((a - with->zero_points[0]) * (1 << shift), with->by[0]) -
           infer_scale((b - with->zero_points[1]) * (1 << shift), with->by[1]);
}

static int64_t subtract(const struct operands *with, int32_t a, int32_t b)
{
    return (int64_t)with->zero_points[2] +
           infer_scale(difference(with, a, b, INFER_ADD_SHIFT), with->by[2]);
}

static int64_t subtract_sizes(int64_t a, int64_t b)
{
    return a - b;
}

int lower_sub(struct lowering *op)
{
    struct operands with;
    if (has_sizes(op))
        return lower_size_arithmetic(op, subtract_sizes);
    return prepare_sum(op, with.by, &with.by[2]) < 0 ? -1 : tabulate(op, subtract, &with);
}

static int64_t square_difference(const struct operands *with, int32_t a, int32_t b)
{
    int32_t gap = difference(with, a, b, SQUARE_SHIFT);
    return (int64_t)with->zero_points[2] + infer_scale(gap * gap, with->by[2]);
}

int lower_squared_difference(struct lowering *op)
{
    struct operands with;
    if (define_output(op) < 0)
        return -1;
    double common = common_scale(op->node, with.by);
    if (lower_multiplier(op, common * common / ldexp(op->result->scale, 2 * SQUARE_SHIFT),
                         &with.by[2]) < 0)
        return -1;
    return tabulate(op, square_difference, &with);
}

static int64_t rectify(const struct operands *with, int32_t a, int32_t b)
{
    int32_t x = a - with->zero_points[0];
    int32_t slope = b - with->zero_points[1];
    return (int64_t)with->zero_points[2] +
           (x >= 0 ? infer_scale(x, with->by[0]) : infer_scale(x * slope, with->by[1]));
}

int lower_prelu(struct lowering *op)
{
    const struct infer_tensor *const *in = op->node->inputs;
    struct operands with;
    if (define_output(op) < 0 ||
        lower_multiplier(op, in[0]->scale / op->result->scale, &with.by[0]) < 0 ||
        lower_multiplier(op, in[0]->scale * in[1]->scale / op->result->scale, &with.by[1]) < 0)
        return -1;
    return tabulate(op, rectify, &with);
}

/* These two compare stored values, as the converter gives all three tensors one quantisation. */

static int64_t larger(const struct operands *with TG_UNUSED, int32_t a, int32_t b)
{
    return TG_MAX(a, b);
}

int lower_maximum(struct lowering *op)
{
    return define_output(op) < 0 ? -1 : tabulate(op, larger, &(struct operands){0});
}

static int64_t smaller(const struct operands *with TG_UNUSED, int32_t a, int32_t b)
{
    return TG_MIN(a, b);
}

int lower_minimum(struct lowering *op)
{
    return define_output(op) < 0 ? -1 : tabulate(op, smaller, &(struct operands){0});
}
