/* The steps of the kernels in reductions.cuh. */
#include "agents/infer/cuda/step.h"

static struct cuda_step pool_step(const struct infer_node *node)
{
    size_t channels = (size_t)node->output->shape.dims[3];
    uint32_t width = channels % 4 == 0 ? 4 : 1;
    struct cuda_step step =
        cuda_step_of(node, CUDA_pool, infer_shape_count(&node->output->shape) / width);
    step.arguments.pool = (struct cuda_pool){
        .window = cuda_window_of(node, &node->pool),
        .pixel_items = cuda_divisor_of(channels / width),
        .width = width,
        .takes_largest = node->op == INFER_MAX_POOL,
        .range = cuda_stored_range_of(node),
    };
    return step;
}

/* The offsets of the `count` elements that differ only along the reduced axes, or the others. */
static cuda_table add_offsets(const struct infer_node *node, bool reduced, size_t count,
                              struct tg_buffer *constants)
{
    const struct infer_shape *shape = &node->inputs[0]->shape;
    cuda_table table;
    uint32_t *offsets = cuda_add_table(constants, count * sizeof *offsets, &table);
    size_t known = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (node->mean.reduces[axis] != reduced)
            continue;
        uint32_t stride = (uint32_t)infer_shape_stride(shape, axis);
        for (size_t i = known; i < known * (size_t)shape->dims[axis]; i++)
            offsets[i] = offsets[i - known] + stride;
        known *= (size_t)shape->dims[axis];
    }
    return table;
}

static struct cuda_step mean_step(const struct infer_node *node, struct tg_buffer *constants)
{
    const struct infer_tensor *input = node->inputs[0];
    size_t outputs = infer_shape_count(&node->output->shape);
    uint32_t length = (uint32_t)(infer_shape_count(&input->shape) / outputs);
    struct cuda_step step = cuda_step_of(node, CUDA_mean, outputs);
    step.group_items = CUDA_WARP;
    step.group_threads = CUDA_BLOCK;
    step.arguments.mean = (struct cuda_mean){
        .outputs = cuda_divisor_of(outputs),
        .length = length,
        .input_bytes = (uint32_t)infer_tensor_bytes(input),
        .bias = length * (uint32_t)-infer_lifted_zero(input),
        .multiplier = node->mean.multiplier,
        .range = cuda_range_of(node),
    };
    step.arguments.mean.starts = add_offsets(node, false, outputs, constants);
    step.arguments.mean.offsets = add_offsets(node, true, length, constants);
    return step;
}

static struct cuda_step softmax_step(const struct infer_node *node, struct tg_buffer *constants)
{
    const struct infer_shape *shape = &node->output->shape;
    uint32_t length = (uint32_t)shape->dims[shape->rank - 1];
    struct cuda_step step = cuda_step_of(node, CUDA_softmax, infer_shape_count(shape) / length);
    step.group_threads = CUDA_WARP;
    step.arguments.softmax = (struct cuda_softmax){
        .exps = cuda_copy_table(constants, node->softmax.exps, 256 * sizeof *node->softmax.exps),
        .length = length,
        .range = cuda_range_of(node),
    };
    return step;
}

static struct cuda_step arg_max_step(const struct infer_node *node)
{
    const struct infer_shape *shape = &node->inputs[0]->shape;
    struct cuda_step step =
        cuda_step_of(node, CUDA_arg_max, infer_shape_count(&node->output->shape));
    step.arguments.arg_max = (struct cuda_arg_max){
        .step = cuda_divisor_of((size_t)infer_shape_stride(shape, node->axis)),
        .length = (uint32_t)shape->dims[node->axis],
        .width = (uint32_t)infer_type_bytes(node->output->type),
    };
    return step;
}

struct cuda_step cuda_reduction_step(const struct infer_node *node, struct tg_buffer *constants)
{
    switch (node->op) {
    case INFER_MEAN:
        return mean_step(node, constants);
    case INFER_SOFTMAX:
        return softmax_step(node, constants);
    case INFER_ARG_MAX:
        return arg_max_step(node);
    default:
        return pool_step(node);
    }
}
