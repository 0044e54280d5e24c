/* The operators that take a part of their input. */
#include "agents/infer/tflite/operators.h"
#include "agents/infer/tflite/view.h"
#include "common/macros.h"

int lower_slice(struct lowering *op)
{
    const struct infer_shape *in = &lower_input(op)->shape;
    const int *begins = lower_exactly(op, 1, "start", in->rank);
    const int *sizes = begins ? lower_exactly(op, 2, "size", in->rank) : NULL;
    if (!sizes)
        return -1;

    struct view view = view_of(in);
    for (int i = 0; i < in->rank; i++) {
        view.walks[i].first = begins[i];
        view.walks[i].count = sizes[i] == -1 ? in->dims[i] - begins[i] : sizes[i];
        if (begins[i] < 0 || begins[i] + view.walks[i].count > in->dims[i])
            return lower_refuse(op, "it reaches outside its input of %s",
                                infer_shape_text(in).text);
    }
    return view_lower(op, &view, NULL);
}

/* The terms of an index such as [1:7:2, ..., None, 3] in Python. */
struct subscript {
    struct lower_integers begins;
    const int *ends;
    const int *steps;
};

static bool is_masked(const struct lowering *op, int field, int term)
{
    return (uint64_t)flat_integer(op->options, field, 4, 0) >> term & 1;
}

static int bound(int position, int length, int step)
{
    if (position < 0)
        position += length;
    return step > 0 ? TG_CLAMP(position, 0, length) : TG_CLAMP(position, -1, length - 1);
}

static int walk_term(struct lowering *op, const struct subscript *index, int term,
                     struct view_walk *walk)
{
    int length = walk->count;
    int step = index->steps[term];
    int begin = index->begins.values[term];
    int end = index->ends[term];
    if (step == 0)
        return lower_refuse(op, "it has a stride of 0");
    if (flat_integer(op->options, SLICE_END_IS_OFFSET, 1, 0))
        end += begin < 0 ? begin + length : begin;
    if (is_masked(op, SLICE_BEGIN_MASK, term))
        begin = step > 0 ? 0 : length;
    if (is_masked(op, SLICE_END_MASK, term))
        end = step > 0 ? length : -length - 1;

    walk->first = bound(begin, length, step);
    walk->step = step;
    walk->count = (bound(end, length, step) - walk->first + step - (step > 0 ? 1 : -1)) / step;
    if (is_masked(op, SLICE_SHRINK_MASK, term))
        walk->count = walk->first >= 0 && walk->first < length;
    return 0;
}

/* Takes dimensions whole, leaving as many as the terms from this one on will need. */
static int skip_axes(struct lowering *op, const struct subscript *index, int term, int *axis,
                     struct infer_shape *shape)
{
    const struct infer_shape *in = &lower_input(op)->shape;
    int end = in->rank;
    for (; term < index->begins.count; term++)
        end -= !is_masked(op, SLICE_NEW_AXIS_MASK, term);
    for (; *axis < end; ++*axis)
        if (lower_append_dimension(op, shape, in->dims[*axis]) < 0)
            return -1;
    return 0;
}

static int apply_term(struct lowering *op, const struct subscript *index, int term, int *axis,
                      struct view *view, struct infer_shape *shape)
{
    if (is_masked(op, SLICE_ELLIPSIS_MASK, term))
        return skip_axes(op, index, term + 1, axis, shape);
    if (is_masked(op, SLICE_NEW_AXIS_MASK, term))
        return lower_append_dimension(op, shape, 1);
    if (*axis == view->source.rank)
        return lower_refuse(op, "it slices more dimensions than its input has");

    struct view_walk *walk = &view->walks[(*axis)++];
    if (walk_term(op, index, term, walk) < 0)
        return -1;
    return is_masked(op, SLICE_SHRINK_MASK, term) ? 0
                                                  : lower_append_dimension(op, shape, walk->count);
}

int lower_strided_slice(struct lowering *op)
{
    struct subscript index;
    if (lower_integers(op, 1, "start", &index.begins) < 0)
        return -1;
    int terms = index.begins.count;
    if (terms > 2 * INFER_RANK_LIMIT)
        return lower_refuse(op, "it slices %d dimensions", terms);
    index.ends = lower_exactly(op, 2, "end", terms);
    index.steps = index.ends ? lower_exactly(op, 3, "strides", terms) : NULL;
    if (!index.steps)
        return -1;

    struct view view = view_of(&lower_input(op)->shape);
    struct infer_shape shape = {0};
    int axis = 0;
    for (int term = 0; term < terms; term++)
        if (apply_term(op, &index, term, &axis, &view, &shape) < 0)
            return -1;
    if (skip_axes(op, &index, terms, &axis, &shape) < 0)
        return -1;
    return view_lower(op, &view, &shape);
}

int lower_parts(struct lowering *op, int axis, const int *lengths, const struct infer_shape *shapes)
{
    const struct infer_tensor *whole = lower_input(op);
    int count = (int)op->outputs.count;
    int left = whole->shape.dims[axis];
    struct view view = view_of(&whole->shape);
    struct view_walk *walk = &view.walks[axis];

    for (int i = 0; i < count; i++) {
        walk->count = lengths ? lengths[i] : whole->shape.dims[axis] / count;
        if (walk->count < 1 || walk->count > left || (i == count - 1 && walk->count < left))
            return lower_refuse(op, "its %d parts do not add up to axis %d of %s", count, axis,
                                infer_shape_text(&whole->shape).text);
        if (i > 0)
            lower_emit(op);
        lower_begin(op, INFER_GATHER, whole);
        op->output = flat_integer_at(op->outputs, (size_t)i);
        if (view_lower(op, &view, shapes ? &shapes[i] : NULL) < 0)
            return -1;
        walk->first += walk->count;
        left -= walk->count;
    }
    return 0;
}

static int axis_in_input(struct lowering *op, size_t n)
{
    const int *stated = lower_exactly(op, n, "axis", 1);
    return stated ? lower_axis_of(op, *stated, lower_input(op)->shape.rank) : -1;
}

int lower_split(struct lowering *op)
{
    int axis = axis_in_input(op, 0);
    return axis < 0 ? -1 : lower_parts(op, axis, NULL, NULL);
}

int lower_split_v(struct lowering *op)
{
    int count = (int)op->outputs.count;
    int axis = axis_in_input(op, 2);
    const int *stated = axis < 0 ? NULL : lower_exactly(op, 1, "sizes", count);
    int *lengths = stated ? lower_allocate(op, op->outputs.count, sizeof *lengths) : NULL;
    if (!lengths)
        return -1;

    /* One may be -1, for whatever is left. */
    int64_t left = lower_input(op)->shape.dims[axis];
    for (int i = 0; i < count; i++)
        left -= TG_MAX(stated[i], 0);
    for (int i = 0; i < count; i++)
        lengths[i] = stated[i] == -1 ? lower_length(left) : stated[i];
    return lower_parts(op, axis, lengths, NULL);
}

int lower_unpack(struct lowering *op)
{
    const struct infer_shape *in = &lower_input(op)->shape;
    int axis = lower_axis_of(op, flat_integer(op->options, PACK_AXIS, 4, 0), in->rank);
    struct infer_shape *shapes =
        axis < 0 ? NULL : lower_allocate(op, op->outputs.count, sizeof *shapes);
    if (!shapes)
        return -1;
    bool marked[INFER_RANK_LIMIT] = {0};
    marked[axis] = true;
    for (size_t i = 0; i < op->outputs.count; i++)
        shapes[i] = lower_without_axes(in, marked, false);
    return lower_parts(op, axis, NULL, shapes);
}

int lower_gather(struct lowering *op)
{
    const struct infer_shape *in = &lower_input(op)->shape;
    int axis = lower_axis_of(op, flat_integer(op->options, GATHER_AXIS, 4, 0), in->rank);
    struct lower_integers indices;
    if (axis < 0 || lower_integers(op, 1, "indices", &indices) < 0)
        return -1;
    if (flat_integer(op->options, GATHER_BATCH_DIMS, 4, 0) != 0)
        return lower_refuse(op, "its batch_dims must be 0");
    for (int i = 0; i < indices.count; i++)
        if (indices.values[i] < 0 || indices.values[i] >= in->dims[axis])
            return lower_refuse(op, "its input has no index %d", indices.values[i]);

    struct infer_shape shape = *in;
    shape.rank = axis;
    for (int i = 0; i < indices.shape.rank; i++)
        if (lower_append_dimension(op, &shape, indices.shape.dims[i]) < 0)
            return -1;
    for (int i = axis + 1; i < in->rank; i++)
        if (lower_append_dimension(op, &shape, in->dims[i]) < 0)
            return -1;

    struct view view = view_of(in);
    view.walks[axis].count = indices.count;
    view.walks[axis].positions = indices.values;
    return view_lower(op, &view, &shape);
}
