/* Scratch memory holds the list of taps, the input row that is in each line of the ring, a line of
 * padding, a spare line for bytes that are yet to be widened, and the ring. */
#include "agents/infer/cpu/lines.h"

#include <string.h>

enum {
    PADDING_LINE,
    SPARE_LINE,
    RING_LINE,
};

static size_t tap_count(const struct cpu_lines *lines)
{
    return (size_t)lines->window->rows.size * (size_t)lines->window->columns.size;
}

static size_t line_elements(const struct cpu_lines *lines)
{
    return lines->phases * lines->phase_pixels * (size_t)lines->node->output->shape.dims[3];
}

static int *rows_held(const struct cpu_lines *lines, uint8_t *scratch)
{
    return (int *)(scratch + tap_count(lines) * sizeof(void *));
}

static uint8_t *line_at(const struct cpu_lines *lines, uint8_t *scratch, size_t index)
{
    return scratch + lines->lines_at + index * lines->line_bytes;
}

bool cpu_lines_init(struct cpu_lines *lines)
{
    const struct infer_axis *down = &lines->window->rows;
    const struct infer_axis *across = &lines->window->columns;
    const int *dims = lines->node->output->shape.dims;
    int reach = (across->size - 1) * across->dilation;
    int height = (down->size - 1) * down->dilation + 1;
    lines->phases = (size_t)TG_MIN(across->stride, reach + 1);
    lines->phase_pixels = (size_t)dims[2] + (size_t)(reach / across->stride);
    lines->ring_size = (size_t)TG_MIN(height, lines->node->inputs[0]->shape.dims[1]);

    double line = 2.0 * (double)lines->phases * (double)lines->phase_pixels * dims[3] + CPU_SLACK;
    double lists = (double)down->size * across->size * sizeof(void *);
    if (line * (double)(RING_LINE + lines->ring_size) + lists > CPU_SCRATCH_LIMIT)
        return false;
    lines->line_bytes = cpu_room(line_elements(lines) * (lines->widen ? sizeof(int16_t) : 1));
    lines->lines_at = cpu_room(tap_count(lines) * sizeof(void *) + lines->ring_size * sizeof(int));
    lines->scratch_bytes = lines->lines_at + (RING_LINE + lines->ring_size) * lines->line_bytes;
    return true;
}

/* Each input channel feeds `repeats` output channels in a row. */
static void copy_pixels(uint8_t *to, const uint8_t *from, size_t count, size_t stride,
                        size_t channels, size_t repeats)
{
    if (stride == 1) {
        channels *= count;
        count = 1;
    }
    for (size_t i = 0; i < count; i++, to += channels * repeats, from += stride * channels) {
        if (repeats == 1) {
            memcpy(to, from, channels);
        } else {
            for (size_t c = 0; c < channels; c++)
                memset(to + c * repeats, from[c], repeats);
        }
    }
}

/* The columns from `start`, which may be negative, a stride apart. */
static void copy_phase(const struct cpu_lines *lines, const uint8_t *row, int start, uint8_t *to)
{
    const int *dims = lines->node->inputs[0]->shape.dims;
    size_t channels = (size_t)lines->node->output->shape.dims[3];
    int stride = lines->window->columns.stride;
    int pixels = (int)lines->phase_pixels;
    int first = TG_CLAMP((stride - 1 - start) / stride, 0, pixels);
    int end = TG_CLAMP((dims[2] + stride - 1 - start) / stride, first, pixels);

    memset(to, lines->fill, (size_t)first * channels);
    if (first < end)
        copy_pixels(to + (size_t)first * channels, row + (start + first * stride) * dims[3],
                    (size_t)(end - first), (size_t)stride, (size_t)dims[3],
                    channels / (size_t)dims[3]);
    memset(to + (size_t)end * channels, lines->fill, (size_t)(pixels - end) * channels);
}

/* Without a row, the line is all padding. */
static void fill_line(const struct cpu_lines *lines, const uint8_t *row, uint8_t *scratch,
                      size_t index)
{
    size_t count = line_elements(lines);
    uint8_t *bytes = line_at(lines, scratch, lines->widen ? SPARE_LINE : index);
    if (!row)
        memset(bytes, lines->fill, count);
    for (size_t phase = 0; row && phase < lines->phases; phase++)
        copy_phase(lines, row, (int)phase - lines->window->columns.padding,
                   bytes + phase * (count / lines->phases));
    if (lines->widen)
        lines->widen((int16_t *)line_at(lines, scratch, index), bytes, count);
}

void cpu_lines_start(const struct cpu_lines *lines, uint8_t *scratch)
{
    int *held = rows_held(lines, scratch);
    for (size_t i = 0; i < lines->ring_size; i++)
        held[i] = -1;
    fill_line(lines, NULL, scratch, PADDING_LINE);
}

static const uint8_t *line_of(const struct cpu_lines *lines, const uint8_t *input, int batch, int y,
                              uint8_t *scratch)
{
    const int *dims = lines->node->inputs[0]->shape.dims;
    if (y < 0 || y >= dims[1])
        return line_at(lines, scratch, PADDING_LINE);
    int row = batch * dims[1] + y;
    size_t slot = (size_t)y % lines->ring_size;
    int *held = rows_held(lines, scratch);
    if (held[slot] != row)
        fill_line(lines, input + row * dims[2] * dims[3], scratch, RING_LINE + slot);
    held[slot] = row;
    return line_at(lines, scratch, RING_LINE + slot);
}

const void *const *cpu_lines_taps(const struct cpu_lines *lines, const uint8_t *input, size_t row,
                                  uint8_t *scratch)
{
    const struct infer_axis *down = &lines->window->rows;
    const struct infer_axis *across = &lines->window->columns;
    const int *dims = lines->node->output->shape.dims;
    size_t pixel_bytes = (size_t)dims[3] * (lines->widen ? sizeof(int16_t) : 1);
    int top = (int)row % dims[1] * down->stride - down->padding;

    const void **taps = (const void **)scratch;
    for (int i = 0; i < down->size; i++) {
        const uint8_t *line =
            line_of(lines, input, (int)row / dims[1], top + i * down->dilation, scratch);
        for (int k = 0; k < across->size; k++) {
            size_t phase = (size_t)(k * across->dilation % across->stride);
            size_t pixel = (size_t)(k * across->dilation / across->stride);
            taps[i * across->size + k] = line + (phase * lines->phase_pixels + pixel) * pixel_bytes;
        }
    }
    return taps;
}
