/* The nodes that move elements about, or resample them. */
#include <string.h>

#include "agents/infer/cpu/step.h"

/* Runs of a gather's last axis that are neighbours in the input, or are all filled. */
struct piece {
    int32_t offset;
    size_t bytes;
};

struct gather {
    struct piece *pieces;
    size_t piece_count;
    size_t line_bytes;
};

static int32_t line_offset(const struct infer_node *node, int line)
{
    int32_t offset = 0;
    for (int axis = node->gather.rank - 2; axis >= 0; line /= node->output->shape.dims[axis--])
        offset += node->gather.offsets[axis][line % node->output->shape.dims[axis]];
    return offset;
}

static void run_gather(const struct cpu_step *step, const struct cpu_call *call)
{
    const struct gather gather = *(const struct gather *)step->state;
    const struct infer_node *node = step->node;
    const uint8_t *input = cpu_input(step, call, 0);
    size_t width = infer_type_bytes(node->output->type);
    int fill = node->gather.fill ^ infer_lift(node->output);
    uint8_t *output = call->output + call->first * gather.line_bytes;
    for (size_t line = call->first; line < call->end; line++) {
        int32_t start = line_offset(node, (int)line);
        for (size_t i = 0; i < gather.piece_count; i++) {
            struct piece piece = gather.pieces[i];
            int32_t offset = start + piece.offset;
            if (offset < 0)
                memset(output, fill, piece.bytes);
            else if (piece.bytes == 1)
                *output = input[offset];
            else
                memcpy(output, input + (size_t)offset * width, piece.bytes);
            output += piece.bytes;
        }
    }
}

bool cpu_prepare_gather(struct cpu_step *step, struct tg_arena *arena)
{
    const struct infer_node *node = step->node;
    int last = node->gather.rank - 1;
    const int32_t *offsets = node->gather.offsets[last];
    size_t count = (size_t)node->output->shape.dims[last];
    size_t run_bytes = (size_t)node->gather.run * infer_type_bytes(node->output->type);

    struct gather *gather = cpu_allocate(arena, sizeof *gather);
    gather->pieces = tg_arena_calloc(arena, count, sizeof *gather->pieces);
    gather->line_bytes = count * run_bytes;
    for (size_t i = 0; i < count; i++) {
        int32_t apart = offsets[i] == INFER_GATHER_FILL ? 0 : node->gather.run;
        if (i == 0 || offsets[i] != offsets[i - 1] + apart)
            gather->pieces[gather->piece_count++].offset = offsets[i];
        gather->pieces[gather->piece_count - 1].bytes += run_bytes;
    }

    step->run = run_gather;
    step->state = gather;
    for (int axis = 0; axis < last; axis++)
        step->units *= (size_t)node->output->shape.dims[axis];
    return true;
}

static void run_concatenate(const struct cpu_step *step, const struct cpu_call *call)
{
    const struct infer_node *node = step->node;
    size_t stride = infer_tensor_bytes(node->output) / step->units;
    uint8_t *output = call->output;
    for (size_t k = 0; k < node->input_count; k++) {
        const uint8_t *input = cpu_input(step, call, k);
        size_t size = infer_tensor_bytes(node->inputs[k]) / step->units;
        for (size_t block = call->first; block < call->end; block++)
            memcpy(output + block * stride, input + block * size, size);
        output += size;
    }
}

bool cpu_prepare_concatenate(struct cpu_step *step, struct tg_arena *arena TG_UNUSED)
{
    step->run = run_concatenate;
    step->units = (size_t)step->node->blocks;
    return true;
}

/* Bilinear interpolation first blends two input rows, or just weighs them, and then works along the
 * output row. Each pixel is done in whole strips of channels, so that there is no scalar loop for
 * the rest; the next pixel overwrites the excess. gcc vectorises a strip only if it is not unrolled
 * first. */

enum {
    STRIP = 8,
    ONE = 1024, /* an int8 fraction's denominator */
};

struct rows {
    float *upper;
    float *lower;
    int32_t *results;
};

/* int8 is exact: a blend of two rows has 18 bits, so a float holds it. */
static void blend_rows(struct rows rows, const uint8_t *upper, const uint8_t *lower, size_t count,
                       float down)
{
    for (size_t i = 0; i < count; i++)
        rows.upper[i] = ((float)upper[i] * (1 - down) + (float)lower[i] * down - 128) * ONE;
}

static void blend_strip(int32_t *restrict results, const float *left, const float *right,
                        float across)
{
    uint32_t x = (uint32_t)(int32_t)(across * ONE);
#pragma GCC unroll 1
    for (size_t c = 0; c < STRIP; c++) {
        int32_t sum =
            (int32_t)((uint32_t)(int32_t)left[c] * (ONE - x) + (uint32_t)(int32_t)right[c] * x);
        results[c] = 128 + ((sum + ONE * ONE / 2 - (sum < 0)) >> 20);
    }
}

/* uint8 is in float32, and must round where the reference does. */
static void weigh_rows(struct rows rows, const uint8_t *upper, const uint8_t *lower, size_t count,
                       float down)
{
    for (size_t i = 0; i < count; i++) {
        rows.upper[i] = (float)upper[i] * (1 - down);
        rows.lower[i] = (float)lower[i] * down;
    }
}

static void weigh_strip(int32_t *restrict results, struct rows rows, size_t left, size_t right,
                        float across)
{
#pragma GCC unroll 1
    for (size_t c = 0; c < STRIP; c++) {
        float sum = rows.upper[left + c] * (1 - across) + rows.lower[left + c] * (1 - across);
        sum += rows.upper[right + c] * across;
        sum += rows.lower[right + c] * across;
        results[c] = (int32_t)(sum + 0.5F);
    }
}

static void interpolate_row(const struct infer_node *node, struct rows rows,
                            uint8_t *restrict output)
{
    size_t width = (size_t)node->output->shape.dims[2];
    size_t channels = (size_t)node->output->shape.dims[3];
    bool exact = node->output->type == INFER_INT8;
    for (size_t x = 0; x < width; x++) {
        struct infer_sample column = node->interpolate.columns[x];
        size_t left = (size_t)column.before * channels;
        size_t right = (size_t)column.after * channels;
        for (size_t c = 0; c < channels; c += STRIP) {
            int32_t *results = rows.results + x * channels + c;
            if (exact)
                blend_strip(results, rows.upper + left + c, rows.upper + right + c,
                            column.fraction);
            else
                weigh_strip(results, rows, left + c, right + c, column.fraction);
        }
    }
    struct cpu_range range = cpu_range_of(node);
    for (size_t i = 0; i < width * channels; i++) {
        int16_t value = TG_MAX((int16_t)rows.results[i], (int16_t)range.low);
        output[i] = (uint8_t)TG_MIN(value, (int16_t)range.high);
    }
}

static size_t row_length(const struct infer_tensor *tensor)
{
    return (size_t)infer_shape_stride(&tensor->shape, 1);
}

static void run_interpolate(const struct cpu_step *step, const struct cpu_call *call)
{
    const struct infer_node *node = step->node;
    size_t length = row_length(node->inputs[0]);
    size_t height = (size_t)node->output->shape.dims[1];
    size_t picture_size = (size_t)infer_shape_stride(&node->inputs[0]->shape, 0);
    float *floats = memset(call->scratch, 0, 2 * (length + STRIP) * sizeof *floats);
    struct rows rows = {floats, floats + length + STRIP,
                        (int32_t *)(floats + 2 * (length + STRIP))};

    for (size_t y = call->first; y < call->end; y++) {
        struct infer_sample row = node->interpolate.rows[y % height];
        const uint8_t *picture = cpu_input(step, call, 0) + y / height * picture_size;
        const uint8_t *upper = picture + (size_t)row.before * length;
        const uint8_t *lower = picture + (size_t)row.after * length;
        if (node->output->type == INFER_INT8)
            blend_rows(rows, upper, lower, length, row.fraction);
        else
            weigh_rows(rows, upper, lower, length, row.fraction);
        interpolate_row(node, rows, call->output + y * row_length(node->output));
    }
}

bool cpu_prepare_interpolate(struct cpu_step *step, struct tg_arena *arena TG_UNUSED)
{
    const struct infer_node *node = step->node;
    size_t words = 2 * row_length(node->inputs[0]) + row_length(node->output) + 3 * STRIP;
    if (words > CPU_SCRATCH_LIMIT / sizeof(float))
        return false;
    step->run = run_interpolate;
    step->units = (size_t)node->output->shape.dims[0] * (size_t)node->output->shape.dims[1];
    step->scratch_bytes = words * sizeof(float);
    return true;
}
