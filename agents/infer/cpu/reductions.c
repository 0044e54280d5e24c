/* Pools, means and the place of the largest, in loops that a compiler can vectorise. */
#include <string.h>

#include "agents/infer/cpu/lines.h"

enum {
    STRIP = 256,           /* sums that are kept at once */
    COUNT_LIMIT = 1 << 22, /* elements in an average, so that their sum fits an int */
};

static void keep_larger(uint8_t *restrict largest, const uint8_t *restrict values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        largest[i] = TG_MAX(largest[i], values[i]);
}

/* Padding is 0, which no element is below. */
static void run_max_pool(const struct cpu_step *step, const struct cpu_call *call)
{
    const struct cpu_lines *lines = step->state;
    const struct infer_node *node = step->node;
    size_t length = (size_t)infer_shape_stride(&node->output->shape, 1);
    struct cpu_range range = cpu_range_of(node);
    uint8_t high = (uint8_t)range.high;

    cpu_lines_start(lines, call->scratch);
    for (size_t row = call->first; row < call->end; row++) {
        const void *const *taps =
            cpu_lines_taps(lines, cpu_input(step, call, 0), row, call->scratch);
        uint8_t *output = memset(call->output + row * length, range.low, length);
        for (int tap = 0; tap < node->pool.rows.size * node->pool.columns.size; tap++)
            keep_larger(output, taps[tap], length);
        for (size_t i = 0; i < length; i++)
            output[i] = TG_MIN(output[i], high);
    }
}

/* Adds `count` rows of `width` elements. */
static void add_rows(uint32_t *restrict sums, const uint8_t *restrict values, size_t count,
                     size_t stride, size_t width)
{
    for (size_t row = 0; row < count; row++, values += stride)
        for (size_t i = 0; i < width; i++)
            sums[i] += values[i];
}

/* Ties go away from the zero of the model's own type. A quotient of doubles truncates exactly. */
static void divide(const struct infer_node *node, const uint32_t *sums, int count, size_t width,
                   uint8_t *restrict output)
{
    struct cpu_range range = cpu_range_of(node);
    int lift = infer_lift(node->output);
    int half = count / 2;
    for (size_t i = 0; i < width; i++) {
        int sum = (int)sums[i] - lift * count;
        int value = lift + (int)((double)(sum < 0 ? sum - half : sum + half) / count);
        value = TG_MAX(value, range.low);
        output[i] = (uint8_t)TG_MIN(value, range.high);
    }
}

static void average_pixel(const struct infer_node *node, const uint8_t *input, int pixel,
                          uint8_t *output)
{
    const int *in = node->inputs[0]->shape.dims;
    const int *out = node->output->shape.dims;
    int top = pixel / out[2] % out[1] * node->pool.rows.stride - node->pool.rows.padding;
    int left = pixel % out[2] * node->pool.columns.stride - node->pool.columns.padding;
    int rows = TG_MIN(top + node->pool.rows.size, in[1]) - TG_MAX(top, 0);
    int columns = TG_MIN(left + node->pool.columns.size, in[2]) - TG_MAX(left, 0);
    input += ((pixel / out[2] / out[1] * in[1] + TG_MAX(top, 0)) * in[2] + TG_MAX(left, 0)) * in[3];

    size_t channels = (size_t)in[3];
    for (size_t first = 0; first < channels; first += STRIP) {
        size_t width = TG_MIN(channels - first, STRIP);
        uint32_t sums[STRIP];
        memset(sums, 0, width * sizeof *sums);
        for (int row = 0; row < rows; row++)
            add_rows(sums, input + row * in[2] * in[3] + first, (size_t)columns, channels, width);
        divide(node, sums, rows * columns, width, output + first);
    }
}

static void run_average_pool(const struct cpu_step *step, const struct cpu_call *call)
{
    size_t channels = (size_t)step->node->output->shape.dims[3];
    for (size_t pixel = call->first; pixel < call->end; pixel++)
        average_pixel(step->node, cpu_input(step, call, 0), (int)pixel,
                      call->output + pixel * channels);
}

bool cpu_prepare_pool(struct cpu_step *step, struct tg_arena *arena)
{
    const struct infer_node *node = step->node;
    const int *dims = node->output->shape.dims;
    if (node->op == INFER_AVERAGE_POOL) {
        if ((int64_t)node->pool.rows.size * node->pool.columns.size > COUNT_LIMIT)
            return false;
        step->run = run_average_pool;
        step->units = (size_t)dims[0] * (size_t)dims[1] * (size_t)dims[2];
        return true;
    }

    /* The lines make work of padding, of which a window that dwarfs the picture is mostly made. */
    const int *in = node->inputs[0]->shape.dims;
    if (node->pool.rows.size > 2 * in[1] + 2 || node->pool.columns.size > 2 * in[2] + 2)
        return false;
    struct cpu_lines *lines = cpu_allocate(arena, sizeof *lines);
    *lines = (struct cpu_lines){.node = node, .window = &node->pool};
    if (!cpu_lines_init(lines))
        return false;
    step->run = run_max_pool;
    step->state = lines;
    step->units = (size_t)dims[0] * (size_t)dims[1];
    step->scratch_bytes = lines->scratch_bytes;
    return true;
}

/* The input as [any][count][width], of which the middle is reduced. */
struct mean {
    size_t count;
    size_t width;
};

static void run_mean(const struct cpu_step *step, const struct cpu_call *call)
{
    const struct mean *mean = step->state;
    const struct infer_node *node = step->node;
    struct cpu_range range = cpu_range_of(node);
    uint32_t excess = (uint32_t)mean->count * (uint32_t)infer_lifted_zero(node->inputs[0]);
    size_t strips = cpu_parts(mean->width, STRIP);
    for (size_t unit = call->first; unit < call->end; unit++) {
        size_t block = unit / strips * mean->width;
        size_t first = unit % strips * STRIP;
        size_t width = TG_MIN(mean->width - first, STRIP);
        uint32_t sums[STRIP];
        memset(sums, 0, width * sizeof *sums);
        add_rows(sums, cpu_input(step, call, 0) + block * mean->count + first, mean->count,
                 mean->width, width);
        for (size_t i = 0; i < width; i++) {
            int64_t value = infer_scale((int32_t)(sums[i] - excess), node->mean.multiplier);
            value += range.zero_point;
            call->output[block + first + i] = (uint8_t)TG_CLAMP(value, range.low, range.high);
        }
    }
}

/* Takes means over dimensions that are next to each other. */
bool cpu_prepare_mean(struct cpu_step *step, struct tg_arena *arena)
{
    const struct infer_shape *shape = &step->node->inputs[0]->shape;
    struct mean mean = {1, 1};
    size_t blocks = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        size_t size = (size_t)shape->dims[axis];
        if (!step->node->mean.reduces[axis])
            *(mean.count == 1 ? &mean.width : &blocks) *= size;
        else if (blocks > 1 && size > 1)
            return false;
        else
            mean.count *= size;
    }
    step->run = run_mean;
    step->state = tg_arena_memdup(arena, &mean, sizeof mean);
    step->units = blocks * cpu_parts(mean.width, STRIP);
    return true;
}

static void run_arg_max(const struct cpu_step *step, const struct cpu_call *call)
{
    const struct infer_node *node = step->node;
    size_t length = (size_t)node->inputs[0]->shape.dims[node->axis];
    const uint8_t *row = cpu_input(step, call, 0) + call->first * length;
    for (size_t i = call->first; i < call->end; i++, row += length) {
        uint8_t largest = 0;
        for (size_t k = 0; k < length; k++)
            largest = TG_MAX(largest, row[k]);
        ptrdiff_t place = (const uint8_t *)memchr(row, largest, length) - row;
        if (node->output->type == INFER_INT64)
            ((int64_t *)call->output)[i] = place;
        else
            ((int32_t *)call->output)[i] = (int32_t)place;
    }
}

/* Takes the last axis, as a segmenter's classes are. */
bool cpu_prepare_arg_max(struct cpu_step *step, struct tg_arena *arena TG_UNUSED)
{
    const struct infer_node *node = step->node;
    const struct infer_tensor *input = node->inputs[0];
    if (infer_shape_stride(&input->shape, node->axis) != 1)
        return false;
    step->run = run_arg_max;
    step->units = infer_shape_count(&node->output->shape);
    return true;
}
