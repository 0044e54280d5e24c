/* The operators that reshape or join tensors. */
#include "agents/infer/tflite/operators.h"
#include "common/macros.h"

static int read_new_shape(struct lowering *op, struct infer_shape *shape)
{
    struct flat_vector in_options = flat_vector(op->options, RESHAPE_NEW_SHAPE, 4);
    struct lower_integers given = {.count = (int)TG_MIN(in_options.count, INT32_MAX)};
    if (lower_input_index(op, 1) != -1 && lower_integers(op, 1, "new shape", &given) < 0)
        return -1;
    for (int i = 0; i < given.count; i++) {
        if (lower_append_dimension(op, shape, 0) < 0)
            return -1;
        shape->dims[i] =
            given.values ? given.values[i] : (int)flat_integer_at(in_options, (size_t)i);
    }
    return 0;
}

int lower_reshape(struct lowering *op)
{
    struct infer_shape shape = {0};
    if (read_new_shape(op, &shape) < 0)
        return -1;
    if (shape.rank == 0)
        return lower_same_bytes(op, NULL);

    /* One dimension may be -1, for whatever is left. */
    int left = (int)infer_shape_count(&lower_input(op)->shape);
    int *open = NULL;
    for (int i = 0; i < shape.rank; i++) {
        if (shape.dims[i] == -1)
            open = &shape.dims[i];
        else if (shape.dims[i] > 0)
            left /= shape.dims[i];
    }
    if (open)
        *open = TG_MAX(left, 1);
    return lower_same_bytes(op, &shape);
}

int lower_squeeze(struct lowering *op)
{
    const struct infer_shape *in = &lower_input(op)->shape;
    struct flat_vector axes = flat_vector(op->options, SQUEEZE_DIMS, 4);
    if (axes.count > 2 * INFER_RANK_LIMIT)
        return lower_refuse(op, "it lists %zu axes", axes.count);

    bool marked[INFER_RANK_LIMIT] = {0};
    for (int i = 0; axes.count == 0 && i < in->rank; i++)
        marked[i] = in->dims[i] == 1;
    for (size_t i = 0; i < axes.count; i++) {
        int axis = lower_axis_of(op, flat_integer_at(axes, i), in->rank);
        if (axis < 0)
            return -1;
        marked[axis] = true;
    }
    struct infer_shape shape = lower_without_axes(in, marked, false);
    return lower_same_bytes(op, &shape);
}

/* Returns the axis at which it was inserted, or fails. */
static int insert_dimension(struct lowering *op, struct infer_shape *shape, int64_t stated,
                            int length)
{
    int axis = lower_axis_of(op, stated, shape->rank + 1);
    if (axis < 0 || lower_append_dimension(op, shape, length) < 0)
        return -1;
    for (int i = shape->rank - 1; i > axis; i--)
        shape->dims[i] = shape->dims[i - 1];
    shape->dims[axis] = length;
    return axis;
}

int lower_expand_dims(struct lowering *op)
{
    struct infer_shape shape = lower_input(op)->shape;
    const int *axis = lower_exactly(op, 1, "axis", 1);
    if (!axis || insert_dimension(op, &shape, *axis, 1) < 0)
        return -1;
    return lower_same_bytes(op, &shape);
}

/* Brings each input to the output's quantisation first. */
static int join(struct lowering *op, const struct infer_shape *shape, int axis)
{
    struct infer_node joined = *op->node;
    struct infer_tensor like;
    if (tflite_describe(op->reader, op->output, &like) < 0)
        return -1;
    for (size_t i = 0; i < joined.input_count; i++) {
        const struct infer_tensor *part = joined.inputs[i];
        if (part->type != like.type ||
            (part->scale == like.scale && part->zero_point == like.zero_point))
            continue;
        lower_begin(op, INFER_LOOKUP, part);
        if (lower_to_scale_of(op, &like) < 0)
            return -1;
        joined.inputs[i] = op->result;
    }

    *op->node = joined;
    if (lower_output_like_input(op, shape) < 0)
        return -1;
    op->node->blocks = (int)infer_shape_count(shape) / infer_shape_stride(shape, axis - 1);
    return 0;
}

static int refuse_join(struct lowering *op, const struct infer_shape *other)
{
    return lower_refuse(op, "it cannot join %s and %s",
                        infer_shape_text(&lower_input(op)->shape).text,
                        infer_shape_text(other).text);
}

int lower_concatenation(struct lowering *op)
{
    struct infer_shape shape = lower_input(op)->shape;
    int axis = lower_axis_of(op, flat_integer(op->options, CONCATENATION_AXIS, 4, 0), shape.rank);
    if (axis < 0)
        return -1;
    if (flat_integer(op->options, CONCATENATION_ACTIVATION, 1, 0) != TFLITE_ACTIVATION_NONE)
        return lower_refuse(op, "it may not have a fused activation");

    int64_t length = 0;
    for (size_t i = 0; i < op->node->input_count; i++) {
        const struct infer_shape *part = &op->node->inputs[i]->shape;
        shape.dims[axis] = part->dims[axis];
        if (!infer_shape_equal(part, &shape))
            return refuse_join(op, part);
        length += part->dims[axis];
    }
    shape.dims[axis] = lower_length(length);
    return join(op, &shape, axis);
}

int lower_pack(struct lowering *op)
{
    struct infer_shape shape = lower_input(op)->shape;
    for (size_t i = 0; i < op->node->input_count; i++)
        if (!infer_shape_equal(&op->node->inputs[i]->shape, &shape))
            return refuse_join(op, &op->node->inputs[i]->shape);
    int axis = insert_dimension(op, &shape, flat_integer(op->options, PACK_AXIS, 4, 0),
                                (int)op->node->input_count);
    return axis < 0 ? -1 : join(op, &shape, axis);
}
