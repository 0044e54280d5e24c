#include "agents/infer/tflite/view.h"

#include "common/macros.h"

struct view view_transposed(const struct infer_shape *source, const int *order)
{
    struct view view = {.source = *source};
    for (int i = 0; i < source->rank; i++)
        view.walks[i] =
            (struct view_walk){.axis = order[i], .count = source->dims[order[i]], .step = 1};
    return view;
}

struct view view_of(const struct infer_shape *source)
{
    static const int order[INFER_RANK_LIMIT] = {0, 1, 2, 3, 4, 5};
    return view_transposed(source, order);
}

struct infer_shape view_shape(const struct view *view)
{
    struct infer_shape shape = {.rank = view->source.rank};
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = view->walks[i].count;
    return shape;
}

static int64_t wrap(int64_t position, int64_t period)
{
    return (position % period + period) % period;
}

/* Where a position is in the input, or -1 if it is to be filled. */
static int64_t bring_inside(enum view_edge edge, int64_t position, int64_t length)
{
    if (position >= 0 && position < length)
        return position;
    if (edge == VIEW_FILL)
        return -1;
    if (edge == VIEW_WRAP || length == 1)
        return wrap(position, length);
    int64_t repeated = edge == VIEW_SYMMETRIC;
    int64_t period = 2 * (length - 1 + repeated);
    position = wrap(position, period);
    return position < length ? position : period - position - repeated;
}

static const int32_t *tabulate(struct lowering *op, const struct view *view,
                               const struct view_walk *walk)
{
    int32_t *offsets = lower_allocate(op, (size_t)walk->count, sizeof *offsets);
    int stride = infer_shape_stride(&view->source, walk->axis);
    for (int i = 0; offsets && i < walk->count; i++) {
        int64_t position =
            walk->positions ? walk->positions[i] : walk->first + (int64_t)i * walk->step;
        position = bring_inside(view->edge, position, view->source.dims[walk->axis]);
        offsets[i] = position < 0 ? INFER_GATHER_FILL : (int32_t)position * stride;
    }
    return offsets;
}

/* How many of the first dimensions are not simply copied whole. */
static int changed_rank(const struct view *view)
{
    int rank = view->source.rank;
    for (; rank > 0; rank--) {
        const struct view_walk *walk = &view->walks[rank - 1];
        if (walk->axis != rank - 1 || walk->count != view->source.dims[rank - 1] ||
            walk->positions || walk->first != 0 || walk->step != 1)
            break;
    }
    return rank;
}

/* The output is defined first, as that checks the lengths. */
static int complete_gather(struct lowering *op, const struct view *view)
{
    struct infer_gather *gather = &op->node->gather;
    op->node->op = INFER_GATHER;
    gather->rank = changed_rank(view);
    gather->run = infer_shape_stride(&view->source, gather->rank - 1);
    gather->fill = view->fill ? *view->fill : (uint8_t)op->result->zero_point;
    for (int i = 0; i < gather->rank; i++) {
        gather->offsets[i] = tabulate(op, view, &view->walks[i]);
        if (!gather->offsets[i])
            return -1;
    }
    return 0;
}

int view_emit(struct lowering *op, const struct view *view)
{
    struct infer_shape shape = view_shape(view);
    if (changed_rank(view) == 0)
        return 0;
    if (lower_temporary(op, lower_input(op), &shape) < 0 || complete_gather(op, view) < 0)
        return -1;
    lower_emit(op);
    return 0;
}

int view_lower(struct lowering *op, const struct view *view, const struct infer_shape *shape)
{
    struct infer_shape walked = view_shape(view);
    if (!shape)
        shape = &walked;
    if (changed_rank(view) > 0 && infer_shape_equal(shape, &walked))
        return lower_output_like_input(op, shape) < 0 ? -1 : complete_gather(op, view);
    return view_emit(op, view) < 0 ? -1 : lower_same_bytes(op, shape);
}
