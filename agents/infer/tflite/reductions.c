/* The operators that look at many elements for each result, without weights. */
#include <math.h>

#include "agents/infer/tflite/operators.h"
#include "common/macros.h"

int lower_pool(struct lowering *op)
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

static int reduced_shape(struct lowering *op, bool *marked, struct infer_shape *shape)
{
    if (lower_mark_axes(op, 1, marked) < 0)
        return -1;
    bool keep_dims = flat_integer(op->options, REDUCER_KEEP_DIMS, 1, 0);
    *shape = lower_without_axes(&lower_input(op)->shape, marked, keep_dims);
    return 0;
}

int lower_sum(struct lowering *op)
{
    struct infer_mean *mean = &op->node->mean;
    struct infer_shape shape;
    if (reduced_shape(op, mean->reduces, &shape) < 0 || lower_output_like_input(op, &shape) < 0)
        return -1;
    return lower_multiplier(op, (double)lower_input(op)->scale / op->result->scale,
                            &mean->multiplier);
}

int lower_mean(struct lowering *op)
{
    if (lower_sum(op) < 0)
        return -1;

    /* Divide the multiplier by the count, shifting first to keep what bits the exponent allows. */
    struct infer_multiplier *ratio = &op->node->mean.multiplier;
    uint64_t count =
        infer_shape_count(&lower_input(op)->shape) / infer_shape_count(&op->result->shape);
    int shift = TG_MIN(63 - __builtin_clzll(count), 31 + ratio->exponent);
    ratio->mantissa = (int32_t)(((uint64_t)ratio->mantissa << shift) / count);
    ratio->exponent -= shift;
    return 0;
}

/* Pools a picture that has one column, with the axis as its rows. */
static int pool_along(struct lowering *op, int length, int stride)
{
    int outer = (int)infer_shape_count(&lower_input(op)->shape) / length / stride;
    struct infer_shape column = {4, {outer, length, 1, stride}};
    if (lower_temporary(op, lower_input(op), &column) < 0)
        return -1;
    lower_emit(op);

    op->node->op = INFER_MAX_POOL;
    op->node->pool = (struct infer_window){{length, 1, 1, 0}, {1, 1, 1, 0}};
    column.dims[1] = 1;
    if (lower_temporary(op, lower_input(op), &column) < 0)
        return -1;
    lower_emit(op);
    return 0;
}

int lower_reduce_max(struct lowering *op)
{
    const struct infer_shape *in = &lower_input(op)->shape;
    bool marked[INFER_RANK_LIMIT] = {0};
    struct infer_shape shape;
    if (reduced_shape(op, marked, &shape) < 0)
        return -1;
    for (int axis = 0; axis < in->rank; axis++)
        if (marked[axis] && pool_along(op, in->dims[axis], infer_shape_stride(in, axis)) < 0)
            return -1;
    return lower_same_bytes(op, &shape);
}

int lower_arg_max(struct lowering *op)
{
    const struct infer_shape *in = &lower_input(op)->shape;
    const int *stated = lower_exactly(op, 1, "axis", 1);
    int axis = stated ? lower_axis_of(op, *stated, in->rank) : -1;
    if (axis < 0)
        return -1;

    bool marked[INFER_RANK_LIMIT] = {0};
    marked[axis] = true;
    op->node->axis = axis;
    struct infer_shape shape = lower_without_axes(in, marked, false);
    if (lower_output_of_any_type(op, &shape) < 0)
        return -1;
    if (op->result->type != INFER_INT32 && op->result->type != INFER_INT64)
        return lower_refuse(op, "its output must be int32 or int64");
    return 0;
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

int lower_softmax(struct lowering *op)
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
