#include "agents/infer/cuda/step.h"

#include <assert.h>
#include <string.h>

static_assert((int)CUDA_AXES == INFER_RANK_LIMIT, "the kernels have room for every axis");
static_assert((int)CUDA_ADD_SHIFT == INFER_ADD_SHIFT, "the kernels add as graph.h says");

enum {
    TABLE_ALIGNMENT = 128 /* a line of the GPU's cache */
};

void *cuda_add_table(struct tg_buffer *constants, size_t size, cuda_table *table)
{
    *table = constants->size;
    size += -size % TABLE_ALIGNMENT;
    return memset(tg_buffer_extend(constants, size), 0, size);
}

cuda_table cuda_copy_table(struct tg_buffer *constants, const void *data, size_t size)
{
    cuda_table table;
    memcpy(cuda_add_table(constants, size, &table), data, size);
    return table;
}

struct cuda_step cuda_step_of(const struct infer_node *node, enum cuda_kernel kernel, size_t items)
{
    return (struct cuda_step){
        .kernel = kernel,
        .input = node->inputs[0],
        .output = node->output,
        .items = (uint32_t)items,
        .group_threads = 1,
        .group_items = 1,
    };
}

/* Granlund and Montgomery's method, with the multiplier's 33rd bit left implicit. */
struct cuda_divisor cuda_divisor_of(size_t value)
{
    assert(value > 0);
    uint32_t shift = 0;
    while (UINT64_C(1) << shift < value)
        shift++;
    uint64_t magic = (((UINT64_C(1) << shift) - value) << 32) / value + 1;
    return (struct cuda_divisor){(uint32_t)value, (uint32_t)magic, shift};
}

struct cuda_range cuda_range_of(const struct infer_node *node)
{
    int32_t lift = infer_lift(node->output);
    return (struct cuda_range){infer_lifted_zero(node->output), node->low + lift,
                               node->high + lift};
}

struct cuda_range cuda_stored_range_of(const struct infer_node *node)
{
    struct cuda_range range = cuda_range_of(node);
    range.zero_point = infer_lift(node->output);
    return range;
}

static struct cuda_axis axis_of(const struct infer_node *node, int index, struct infer_axis axis)
{
    return (struct cuda_axis){
        .input_size = (uint32_t)node->inputs[0]->shape.dims[index],
        .output_size = cuda_divisor_of((size_t)node->output->shape.dims[index]),
        .taps = axis.size,
        .stride = axis.stride,
        .dilation = axis.dilation,
        .padding = axis.padding,
    };
}

struct cuda_window cuda_window_of(const struct infer_node *node, const struct infer_window *window)
{
    return (struct cuda_window){
        .rows = axis_of(node, 1, window->rows),
        .columns = axis_of(node, 2, window->columns),
        .input_channels = (uint32_t)node->inputs[0]->shape.dims[3],
        .output_channels = (uint32_t)node->output->shape.dims[3],
    };
}

struct cuda_sum cuda_sum_of(const struct infer_node *node, size_t first_input)
{
    struct cuda_sum sum = {.range = cuda_range_of(node)};
    sum.result = node->op == INFER_ADD ? node->add.sum : node->multiply;
    for (size_t i = 0; i < 2; i++) {
        const struct infer_tensor *input = node->inputs[i ^ first_input];
        sum.zero_points[i] = infer_lifted_zero(input);
        if (node->op == INFER_ADD)
            sum.inputs[i] = node->add.inputs[i ^ first_input];
    }
    return sum;
}
