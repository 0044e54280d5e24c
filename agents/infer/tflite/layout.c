/* The operators that pad, repeat or reorder their whole input. */
#include "agents/infer/tflite/operators.h"
#include "agents/infer/tflite/view.h"

/* Two amounts for each of the walks: before and after. Negative ones crop. */
static int widen(struct lowering *op, struct view_walk *walks, int count, const int *amounts,
                 int sign)
{
    for (int i = 0; i < count; i++, amounts += 2) {
        if (amounts[0] < 0 || amounts[1] < 0)
            return lower_refuse(op, "it has a negative margin");
        walks[i].first = -sign * amounts[0];
        walks[i].count += sign * (amounts[0] + amounts[1]);
    }
    return 0;
}

static int pad(struct lowering *op, enum view_edge edge, const uint8_t *fill)
{
    struct view view = view_of(&lower_input(op)->shape);
    view.edge = edge;
    view.fill = fill;
    const int *amounts = lower_exactly(op, 1, "paddings", 2 * view.source.rank);
    if (!amounts || widen(op, view.walks, view.source.rank, amounts, 1) < 0)
        return -1;
    return view_lower(op, &view, NULL);
}

int lower_pad(struct lowering *op)
{
    if (lower_input_index(op, 2) == -1)
        return pad(op, VIEW_FILL, NULL);
    const struct infer_tensor *value = tflite_use(op->reader, lower_input_index(op, 2));
    if (!value)
        return -1;
    if (!value->constant || value->type != lower_input(op)->type || infer_tensor_bytes(value) != 1)
        return lower_refuse(op, "it must pad with one stored int8 or uint8, as its input has");
    return pad(op, VIEW_FILL, value->constant);
}

int lower_mirror_pad(struct lowering *op)
{
    bool symmetric = flat_integer(op->options, MIRROR_PAD_SYMMETRIC, 1, 0);
    return pad(op, symmetric ? VIEW_SYMMETRIC : VIEW_REFLECT, NULL);
}

int lower_tile(struct lowering *op)
{
    struct view view = view_of(&lower_input(op)->shape);
    const int *multiples = lower_exactly(op, 1, "multiples", view.source.rank);
    if (!multiples)
        return -1;
    view.edge = VIEW_WRAP;
    for (int i = 0; i < view.source.rank; i++)
        view.walks[i].count = lower_length((int64_t)view.source.dims[i] * multiples[i]);
    return view_lower(op, &view, NULL);
}

int lower_reverse(struct lowering *op)
{
    struct view view = view_of(&lower_input(op)->shape);
    bool marked[INFER_RANK_LIMIT] = {0};
    if (lower_mark_axes(op, 1, marked) < 0)
        return -1;
    for (int i = 0; i < view.source.rank; i++) {
        if (marked[i]) {
            view.walks[i].first = view.source.dims[i] - 1;
            view.walks[i].step = -1;
        }
    }
    return view_lower(op, &view, NULL);
}

int lower_transpose(struct lowering *op)
{
    const struct infer_shape *in = &lower_input(op)->shape;
    const int *stated = lower_exactly(op, 1, "permutation", in->rank);
    if (!stated)
        return -1;

    int order[INFER_RANK_LIMIT] = {0};
    bool seen[INFER_RANK_LIMIT] = {0};
    for (int i = 0; i < in->rank; i++) {
        order[i] = lower_axis_of(op, stated[i], in->rank);
        if (order[i] < 0)
            return -1;
        if (seen[order[i]])
            return lower_refuse(op, "its permutation has axis %d twice", order[i]);
        seen[order[i]] = true;
    }
    struct view view = view_transposed(in, order);
    return view_lower(op, &view, NULL);
}

/* The four operators below move blocks of pixels. Each is a transposition, once the rows and the
 * columns are taken as a block's number and a place within it. */

static int refuse_blocks(struct lowering *op, int height, int width)
{
    return lower_refuse(op, "blocks of %dx%d do not fit %s", height, width,
                        infer_shape_text(&lower_input(op)->shape).text);
}

int lower_depth_to_space(struct lowering *op)
{
    const int *dims = lower_input(op)->shape.dims;
    int side = (int)flat_integer(op->options, BLOCK_SIZE, 4, 0);
    if (lower_require_picture(op) < 0)
        return -1;
    if (side < 1 || dims[3] % ((int64_t)side * side) != 0)
        return refuse_blocks(op, side, side);

    int channels = dims[3] / side / side;
    struct infer_shape split = {6, {dims[0], dims[1], dims[2], side, side, channels}};
    struct view view = view_transposed(&split, (const int[]){0, 1, 3, 2, 4, 5});
    return view_lower(
        op, &view, &(struct infer_shape){4, {dims[0], dims[1] * side, dims[2] * side, channels}});
}

int lower_space_to_depth(struct lowering *op)
{
    const int *dims = lower_input(op)->shape.dims;
    int side = (int)flat_integer(op->options, BLOCK_SIZE, 4, 0);
    if (lower_require_picture(op) < 0)
        return -1;
    if (side < 1 || dims[1] % side != 0 || dims[2] % side != 0)
        return refuse_blocks(op, side, side);

    int rows = dims[1] / side;
    int columns = dims[2] / side;
    struct infer_shape split = {6, {dims[0], rows, side, columns, side, dims[3]}};
    struct view view = view_transposed(&split, (const int[]){0, 1, 3, 2, 4, 5});
    return view_lower(op, &view,
                      &(struct infer_shape){4, {dims[0], rows, columns, dims[3] * side * side}});
}

/* Those with batches also take a sequence, as a picture of one column. */
struct blocking {
    struct infer_shape picture;
    bool is_sequence;
    int height;
    int width;
    const int *margins;
};

static int read_blocking(struct lowering *op, struct blocking *blocking)
{
    const struct infer_shape *in = &lower_input(op)->shape;
    *blocking = (struct blocking){.picture = *in, .is_sequence = in->rank == 3};
    if (blocking->is_sequence)
        blocking->picture = (struct infer_shape){4, {in->dims[0], in->dims[1], 1, in->dims[2]}};
    else if (lower_require_picture(op) < 0)
        return -1;

    const int *sides = lower_exactly(op, 1, "block's shape", in->rank - 2);
    blocking->margins = sides ? lower_exactly(op, 2, "margins", 2 * (in->rank - 2)) : NULL;
    if (!blocking->margins)
        return -1;
    blocking->height = sides[0];
    blocking->width = blocking->is_sequence ? 1 : sides[1];
    if (blocking->height < 1 || blocking->width < 1)
        return refuse_blocks(op, blocking->height, blocking->width);
    return 0;
}

static struct infer_shape as_given(const struct blocking *blocking, struct infer_shape picture)
{
    const bool column[INFER_RANK_LIMIT] = {[2] = blocking->is_sequence};
    return lower_without_axes(&picture, column, false);
}

int lower_space_to_batch(struct lowering *op)
{
    struct blocking by;
    if (read_blocking(op, &by) < 0)
        return -1;
    struct view padded = view_of(&by.picture);
    if (widen(op, &padded.walks[1], by.is_sequence ? 1 : 2, by.margins, 1) < 0 ||
        view_emit(op, &padded) < 0)
        return -1;

    struct infer_shape shape = view_shape(&padded);
    int *dims = shape.dims;
    if (dims[1] % by.height != 0 || dims[2] % by.width != 0)
        return refuse_blocks(op, by.height, by.width);
    dims[1] /= by.height;
    dims[2] /= by.width;
    struct infer_shape split = {6, {dims[0], dims[1], by.height, dims[2], by.width, dims[3]}};
    struct view view = view_transposed(&split, (const int[]){2, 4, 0, 1, 3, 5});
    dims[0] *= by.height * by.width;
    shape = as_given(&by, shape);
    return view_lower(op, &view, &shape);
}

int lower_batch_to_space(struct lowering *op)
{
    struct blocking by;
    if (read_blocking(op, &by) < 0)
        return -1;
    int *dims = by.picture.dims;
    if (dims[0] % ((int64_t)by.height * by.width) != 0)
        return refuse_blocks(op, by.height, by.width);

    dims[0] /= by.height * by.width;
    struct infer_shape split = {6, {by.height, by.width, dims[0], dims[1], dims[2], dims[3]}};
    struct view view = view_transposed(&split, (const int[]){2, 3, 0, 4, 1, 5});
    dims[1] *= by.height;
    dims[2] *= by.width;
    struct view cropped = view_of(&by.picture);
    if (view_emit(op, &view) < 0 ||
        widen(op, &cropped.walks[1], by.is_sequence ? 1 : 2, by.margins, -1) < 0)
        return -1;
    struct infer_shape shape = as_given(&by, view_shape(&cropped));
    return view_lower(op, &cropped, &shape);
}
