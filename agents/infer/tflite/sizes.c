/* The arithmetic on sizes. A model that was converted with an open batch works them out as it runs.
 * Here all are known, so these operators give constants. */
#include "agents/infer/tflite/operators.h"
#include "common/macros.h"

/* Returns the elements, to be filled. */
static int32_t *define_sizes(struct lowering *op, const struct infer_shape *shape)
{
    if (lower_output_of_any_type(op, shape) < 0)
        return NULL;
    if (op->result->type != INFER_INT32) {
        tg_error_set(op->reader->err, EINVAL, "its output must be int32");
        return NULL;
    }
    int32_t *sizes = lower_allocate(op, infer_shape_count(shape), sizeof *sizes);
    op->result->constant = sizes;
    return sizes;
}

int lower_shape(struct lowering *op)
{
    const struct infer_shape *in = &lower_input(op)->shape;
    int32_t *sizes = define_sizes(op, &(struct infer_shape){1, {in->rank}});
    for (int i = 0; sizes && i < in->rank; i++)
        sizes[i] = in->dims[i];
    return sizes ? 0 : -1;
}

int lower_size_arithmetic(struct lowering *op, int64_t (*combine)(int64_t a, int64_t b))
{
    struct lower_integers a;
    struct lower_integers b;
    if (lower_integers(op, 0, "operands", &a) < 0 || lower_integers(op, 1, "operands", &b) < 0)
        return -1;
    if (a.count != 1 && b.count != 1 && !infer_shape_equal(&a.shape, &b.shape))
        return lower_refuse(op, "it cannot broadcast sizes of %s with %s",
                            infer_shape_text(&a.shape).text, infer_shape_text(&b.shape).text);

    bool first_is_larger = a.count != b.count ? a.count > b.count : a.shape.rank > b.shape.rank;
    int32_t *sizes = define_sizes(op, first_is_larger ? &a.shape : &b.shape);
    for (int i = 0; sizes && i < TG_MAX(a.count, b.count); i++)
        sizes[i] = (int32_t)combine(a.values[i % a.count], b.values[i % b.count]);
    return sizes ? 0 : -1;
}

static int64_t floor_quotient(int64_t a, int64_t b)
{
    return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0));
}

int lower_floor_div(struct lowering *op)
{
    return lower_size_arithmetic(op, floor_quotient);
}

int lower_reduce_prod(struct lowering *op)
{
    struct lower_integers factors;
    if (lower_integers(op, 0, "factors", &factors) < 0)
        return -1;
    if (factors.shape.rank != 1)
        return lower_refuse(op, "its input must be a list of sizes");

    int rank = flat_integer(op->options, REDUCER_KEEP_DIMS, 1, 0) ? 1 : 0;
    int32_t *product = define_sizes(op, &(struct infer_shape){rank, {1}});
    if (!product)
        return -1;
    *product = 1;
    for (int i = 0; i < factors.count; i++)
        *product = (int32_t)((int64_t)*product * factors.values[i]);
    return 0;
}
