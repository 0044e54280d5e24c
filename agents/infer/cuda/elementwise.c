/* The steps of the kernels in elementwise.cuh. */
#include "agents/infer/cuda/step.h"

/* The widest item that divides every size and offset whose bits are set in this. */
static uint32_t widest_copy(size_t sizes)
{
    return sizes % 16 == 0 ? 16 : sizes % 4 == 0 ? 4 : 1;
}

/* Pairs */

/* Along the axis that is `back` from the last; 0 if the tensor is repeated there. */
static uint32_t broadcast_stride(const struct infer_shape *shape, int back)
{
    int axis = shape->rank - 1 - back;
    return axis >= 0 && shape->dims[axis] > 1 ? (uint32_t)infer_shape_stride(shape, axis) : 0;
}

/* Axes that both inputs run through in order become one, which saves divisions. */
static void add_axes(const struct infer_node *node, struct cuda_pair *pair)
{
    const struct infer_shape *shape = &node->output->shape;
    for (int back = 0; back < shape->rank; back++) {
        uint32_t size = (uint32_t)shape->dims[shape->rank - 1 - back];
        uint32_t a = broadcast_stride(&node->inputs[0]->shape, back);
        uint32_t b = broadcast_stride(&node->inputs[1]->shape, back);
        if (size == 1)
            continue;
        uint32_t last = pair->rank - 1;
        if (pair->rank > 0 && a == pair->strides[last][0] * pair->sizes[last].value &&
            b == pair->strides[last][1] * pair->sizes[last].value) {
            pair->sizes[last] = cuda_divisor_of(size * pair->sizes[last].value);
            continue;
        }
        pair->strides[pair->rank][0] = a;
        pair->strides[pair->rank][1] = b;
        pair->sizes[pair->rank++] = cuda_divisor_of(size);
    }
}

static cuda_table add_pair_table(const struct infer_node *node, struct tg_buffer *constants)
{
    cuda_table table;
    uint8_t *results = cuda_add_table(constants, INFER_LEVELS * INFER_LEVELS, &table);
    int32_t lifts = INFER_LEVELS * infer_lift(node->inputs[0]) + infer_lift(node->inputs[1]);
    for (int32_t i = 0; i < INFER_LEVELS * INFER_LEVELS; i++)
        results[i] =
            (uint8_t)(((const uint8_t *)node->table)[i ^ lifts] ^ infer_lift(node->output));
    return table;
}

struct cuda_step cuda_pair_step(const struct infer_node *node, const bool is_constant[2],
                                struct tg_buffer *constants)
{
    struct cuda_pair pair = {.pairing = node->op == INFER_ADD ? CUDA_ADDS : CUDA_MULTIPLIES};
    if (node->op == INFER_LOOKUP_PAIR) {
        pair.pairing = CUDA_LOOKS_UP;
        pair.table = add_pair_table(node, constants);
    } else {
        pair.sum = cuda_sum_of(node, 0);
    }
    add_axes(node, &pair);
    for (size_t i = 0; i < 2; i++)
        pair.frame_strides[i] = is_constant[i] ? 0 : (uint32_t)infer_tensor_bytes(node->inputs[i]);
    bool both_advance = pair.strides[0][0] == 1 && pair.strides[0][1] == 1;
    pair.width = both_advance && pair.sizes[0].value % 4 == 0 ? 4 : 1;

    struct cuda_step step =
        cuda_step_of(node, CUDA_pair, infer_shape_count(&node->output->shape) / pair.width);
    step.other = node->inputs[1];
    step.arguments.pair = pair;
    return step;
}

/* Tables */

static struct cuda_step lookup_step(const struct infer_node *node, struct tg_buffer *constants)
{
    size_t count = infer_shape_count(&node->output->shape);
    size_t size = infer_type_bytes(node->output->type);
    struct cuda_lookup lookup = {
        .width = size == 1 && count % 4 == 0 ? 4 : 1,
        .element_bytes = (uint32_t)size,
    };
    infer_tabulate(node, cuda_add_table(constants, INFER_LEVELS * size, &lookup.table));
    struct cuda_step step = cuda_step_of(node, CUDA_lookup, count / lookup.width);
    step.arguments.lookup = lookup;
    return step;
}

static struct cuda_step quantize_step(const struct infer_node *node)
{
    struct cuda_step step =
        cuda_step_of(node, CUDA_quantize, infer_shape_count(&node->output->shape));
    step.arguments.quantize =
        (struct cuda_quantize){.scale = node->output->scale, .range = cuda_range_of(node)};
    return step;
}

/* Pictures and copies */

static struct cuda_step interpolate_step(const struct infer_node *node, struct tg_buffer *constants)
{
    const struct infer_shape *shape = &node->output->shape;
    const size_t size = sizeof(struct infer_sample);
    struct cuda_step step = cuda_step_of(node, CUDA_interpolate, infer_shape_count(shape));
    struct cuda_interpolate *args = &step.arguments.interpolate;
    args->window = cuda_window_of(node, &(struct infer_window){0});
    args->pixel_items = cuda_divisor_of((size_t)shape->dims[3]);
    args->range = cuda_stored_range_of(node);
    args->rows = cuda_copy_table(constants, node->interpolate.rows, size * shape->dims[1]);
    args->columns = cuda_copy_table(constants, node->interpolate.columns, size * shape->dims[2]);
    return step;
}

static struct cuda_step gather_step(const struct infer_node *node, struct tg_buffer *constants)
{
    const struct infer_gather *gather = &node->gather;
    struct cuda_gather args = {
        .rank = (uint32_t)gather->rank,
        .element_bytes = (uint32_t)infer_type_bytes(node->output->type),
        .input_bytes = (uint32_t)infer_tensor_bytes(node->inputs[0]),
        .fill = (uint32_t)(gather->fill ^ infer_lift(node->output)) * 0x01010101U,
    };
    size_t run_bytes = (size_t)gather->run * args.element_bytes;
    size_t sizes = run_bytes | args.input_bytes;
    for (int back = 0; back < gather->rank; back++) {
        int axis = gather->rank - 1 - back;
        const int32_t *offsets = gather->offsets[axis];
        size_t count = (size_t)node->output->shape.dims[axis];
        args.sizes[back] = cuda_divisor_of(count);
        args.offsets[back] = cuda_copy_table(constants, offsets, count * sizeof *offsets);
        for (size_t i = 0; i < count; i++)
            sizes |= offsets[i] == INFER_GATHER_FILL ? 0 : (size_t)offsets[i] * args.element_bytes;
    }
    args.width = widest_copy(sizes);
    args.run_items = cuda_divisor_of(run_bytes / args.width);

    struct cuda_step step =
        cuda_step_of(node, CUDA_gather, infer_tensor_bytes(node->output) / args.width);
    step.arguments.gather = args;
    return step;
}

struct cuda_step cuda_concatenate_step(const struct infer_node *node, size_t input,
                                       uint32_t output_start, bool is_constant)
{
    size_t input_bytes = infer_tensor_bytes(node->inputs[input]);
    size_t block_bytes = input_bytes / (size_t)node->blocks;
    size_t output_step = infer_tensor_bytes(node->output) / (size_t)node->blocks;
    uint32_t width = widest_copy(block_bytes | output_step | output_start);
    struct cuda_step step = cuda_step_of(node, CUDA_concatenate, input_bytes / width);
    step.input = node->inputs[input];
    step.arguments.concatenate = (struct cuda_concatenate){
        .block_items = cuda_divisor_of(block_bytes / width),
        .frame_items = cuda_divisor_of(input_bytes / width),
        .frame_stride = is_constant ? 0 : (uint32_t)input_bytes,
        .output_start = output_start,
        .output_step = (uint32_t)output_step,
        .width = width,
    };
    return step;
}

struct cuda_step cuda_unary_step(const struct infer_node *node, struct tg_buffer *constants)
{
    switch (node->op) {
    case INFER_QUANTIZE:
        return quantize_step(node);
    case INFER_INTERPOLATE:
        return interpolate_step(node, constants);
    case INFER_GATHER:
        return gather_step(node, constants);
    default:
        return lookup_step(node, constants);
    }
}
