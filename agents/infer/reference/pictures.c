/* The kernels that move elements about, or resample them. */
#include "agents/infer/reference/kernels.h"

#include <string.h>

void reference_gather(const struct infer_node *node, const uint8_t *input, uint8_t *output)
{
    const struct infer_gather *gather = &node->gather;
    const int *dims = node->output->shape.dims;
    size_t width = infer_type_bytes(node->output->type);
    size_t run_bytes = (size_t)gather->run * width;
    const uint8_t *end = output + infer_tensor_bytes(node->output);

    for (int index[INFER_RANK_LIMIT] = {0}; output < end; output += run_bytes) {
        int32_t offset = 0;
        for (int axis = 0; axis < gather->rank; axis++)
            offset += gather->offsets[axis][index[axis]];
        if (offset < 0)
            memset(output, gather->fill, run_bytes);
        else
            memcpy(output, input + (size_t)offset * width, run_bytes);

        for (int axis = gather->rank - 1; axis >= 0 && ++index[axis] == dims[axis]; axis--)
            index[axis] = 0;
    }
}

void reference_concatenate(const struct infer_node *node, const void *const *inputs,
                           uint8_t *output)
{
    size_t blocks = (size_t)node->blocks;
    size_t output_step = infer_tensor_bytes(node->output) / blocks;
    for (size_t k = 0; k < node->input_count; k++) {
        size_t step = infer_tensor_bytes(node->inputs[k]) / blocks;
        for (size_t i = 0; i < blocks; i++)
            memcpy(output + i * output_step, (const uint8_t *)inputs[k] + i * step, step);
        output += step;
    }
}

/* The corners are top left, bottom left, top right and bottom right. */
static int32_t blend_exactly(const int32_t *corners, float down, float across)
{
    const int32_t one = 1024;
    int32_t y = (int32_t)(down * (float)one);
    int32_t x = (int32_t)(across * (float)one);
    int64_t left = (int64_t)corners[0] * (one - y) + (int64_t)corners[1] * y;
    int64_t right = (int64_t)corners[2] * (one - y) + (int64_t)corners[3] * y;
    return infer_round_shift((int32_t)(left * (one - x) + right * x), 20);
}

static int32_t blend_in_float(const int32_t *corners, float down, float across)
{
    float sum = (float)corners[0] * (1 - down) * (1 - across);
    sum += (float)corners[1] * down * (1 - across);
    sum += (float)corners[2] * (1 - down) * across;
    sum += (float)corners[3] * down * across;
    sum += 0.5F;
    return (int32_t)sum;
}

void reference_interpolate(const struct infer_node *node, const void *input, uint8_t *output)
{
    enum infer_type type = node->inputs[0]->type;
    const int *dims = node->inputs[0]->shape.dims;
    for (int i = 0; i < reference_pixel_count(node); i++) {
        struct reference_pixel pixel = reference_pixel_at(node, i);
        struct infer_sample row = node->interpolate.rows[pixel.row];
        struct infer_sample column = node->interpolate.columns[pixel.column];
        int top = (pixel.batch * dims[1] + row.before) * dims[2];
        int bottom = (pixel.batch * dims[1] + row.after) * dims[2];
        const int around[] = {top + column.before, bottom + column.before, top + column.after,
                              bottom + column.after};

        for (int channel = 0; channel < dims[3]; channel++) {
            int32_t corners[TG_COUNT(around)];
            for (size_t k = 0; k < TG_COUNT(around); k++)
                corners[k] = infer_element(type, input,
                                           (size_t)around[k] * (size_t)dims[3] + (size_t)channel);
            int32_t value = type == INFER_INT8
                                ? blend_exactly(corners, row.fraction, column.fraction)
                                : blend_in_float(corners, row.fraction, column.fraction);
            *output++ = reference_clamp(node, value);
        }
    }
}
