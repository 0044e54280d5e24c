/* Reads what operators take besides their data: axes, sizes and the like. */
#include "agents/infer/tflite/lower.h"
#include "common/macros.h"

int64_t lower_input_index(const struct lowering *op, size_t n)
{
    return n < op->inputs.count ? flat_integer_at(op->inputs, n) : -1;
}

const struct infer_tensor *lower_input(const struct lowering *op)
{
    return op->node->inputs[0];
}

int lower_integers(struct lowering *op, size_t n, const char *role, struct lower_integers *list)
{
    const struct infer_tensor *tensor = tflite_use(op->reader, lower_input_index(op, n));
    if (!tensor)
        return -1;
    if (!tensor->constant || (tensor->type != INFER_INT32 && tensor->type != INFER_INT64))
        return lower_refuse(op, "its %s must be integers that do not depend on the input's values",
                            role);

    list->shape = tensor->shape;
    list->count = (int)infer_shape_count(&tensor->shape);
    int *values = lower_allocate(op, (size_t)list->count, sizeof *values);
    if (!values)
        return -1;
    for (int i = 0; i < list->count; i++) {
        double value = infer_real(tensor, tensor->constant, (size_t)i);
        values[i] = (int)TG_CLAMP(value, -LOWER_INTEGER_LIMIT, LOWER_INTEGER_LIMIT);
    }
    list->values = values;
    return 0;
}

const int *lower_exactly(struct lowering *op, size_t n, const char *role, int count)
{
    struct lower_integers list;
    if (lower_integers(op, n, role, &list) < 0)
        return NULL;
    if (list.count == count)
        return list.values;
    tg_error_set(op->reader->err, EINVAL, "its %s must be %d numbers, not %d", role, count,
                 list.count);
    return NULL;
}

int lower_axis_of(struct lowering *op, int64_t stated, int rank)
{
    if (stated < -rank || stated >= rank)
        return lower_refuse(op, "its input has no axis %lld", (long long)stated);
    return (int)(stated < 0 ? stated + rank : stated);
}

int lower_mark_axes(struct lowering *op, size_t n, bool *marked)
{
    struct lower_integers axes;
    if (lower_integers(op, n, "axes", &axes) < 0)
        return -1;
    for (int i = 0; i < axes.count; i++) {
        int axis = lower_axis_of(op, axes.values[i], lower_input(op)->shape.rank);
        if (axis < 0)
            return -1;
        marked[axis] = true;
    }
    return 0;
}

struct infer_shape lower_without_axes(const struct infer_shape *shape, const bool *marked,
                                      bool keep_as_one)
{
    struct infer_shape rest = {0};
    for (int i = 0; i < shape->rank; i++)
        if (!marked[i] || keep_as_one)
            rest.dims[rest.rank++] = marked[i] ? 1 : shape->dims[i];
    return rest;
}

int lower_append_dimension(struct lowering *op, struct infer_shape *shape, int64_t length)
{
    if (shape->rank == INFER_RANK_LIMIT)
        return lower_refuse(op, "its output has over %d dimensions", INFER_RANK_LIMIT);
    shape->dims[shape->rank++] = lower_length(length);
    return 0;
}

int lower_length(int64_t length)
{
    return (int)TG_CLAMP(length, 0, INT32_MAX);
}

int lower_require_picture(struct lowering *op)
{
    const struct infer_shape *shape = &lower_input(op)->shape;
    if (shape->rank != 4)
        return lower_refuse(op, "its input is %s, but must have four dimensions",
                            infer_shape_text(shape).text);
    return 0;
}
