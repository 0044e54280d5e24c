/* Scratch memory holds the list of taps, the input row that is in each line of the ring, and these
 * lines. */
#include "agents/infer/cpu/lines.h"

#include <string.h>

enum {
    FILL_LINE,     /* all padding, in bytes */
    PADDING_LINE,  /* the same, as the kernels take it */
    REPEATED_LINE, /* one pixel with a depth multiplier applied, in bytes */
    RING_LINE,
};

static size_t element_bytes(const struct cpu_lines *lines)
{
    return lines->widen ? sizeof(int16_t) : 1;
}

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
    lines->line_bytes = cpu_room(line_elements(lines) * element_bytes(lines));
    lines->lines_at = cpu_room(tap_count(lines) * sizeof(void *) + lines->ring_size * sizeof(int));
    lines->scratch_bytes = lines->lines_at + (RING_LINE + lines->ring_size) * lines->line_bytes;
    return true;
}

/* Returns the end of the copy. Widening may write past it. */
static uint8_t *append(const struct cpu_lines *lines, uint8_t *to, const uint8_t *from,
                       size_t count)
{
    if (lines->widen)
        lines->widen((int16_t *)to, from, count);
    else
        memcpy(to, from, count);
    return to + count * element_bytes(lines);
}

/* Pixels that are a stride apart. Each input channel feeds `repeats` output channels in a row. */
static uint8_t *append_pixels(const struct cpu_lines *lines, uint8_t *to, const uint8_t *from,
                              size_t count, uint8_t *scratch)
{
    size_t channels = (size_t)lines->node->inputs[0]->shape.dims[3];
    size_t repeats = (size_t)lines->node->output->shape.dims[3] / channels;
    size_t stride = (size_t)lines->window->columns.stride;
    if (stride == 1 && repeats == 1)
        return append(lines, to, from, count * channels);

    uint8_t *repeated = line_at(lines, scratch, REPEATED_LINE);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *pixel = from + i * stride * channels;
        for (size_t r = 0; repeats > 1 && r < repeats; r++)
            for (size_t c = 0; c < channels; c++)
                repeated[c * repeats + r] = pixel[c];
        to = append(lines, to, repeats > 1 ? repeated : pixel, channels * repeats);
    }
    return to;
}

static void fill_line(const struct cpu_lines *lines, const uint8_t *row, uint8_t *to,
                      uint8_t *scratch)
{
    const int *dims = lines->node->inputs[0]->shape.dims;
    const uint8_t *fill = line_at(lines, scratch, FILL_LINE);
    size_t channels = (size_t)lines->node->output->shape.dims[3];
    int stride = lines->window->columns.stride;
    int pixels = (int)lines->phase_pixels;
    for (size_t phase = 0; phase < lines->phases; phase++) {
        int start = (int)phase - lines->window->columns.padding;
        int first = TG_CLAMP((stride - 1 - start) / stride, 0, pixels);
        int end = TG_CLAMP((dims[2] + stride - 1 - start) / stride, first, pixels);
        to = append(lines, to, fill, (size_t)first * channels);
        if (first < end)
            to = append_pixels(lines, to, row + (start + first * stride) * dims[3],
                               (size_t)(end - first), scratch);
        to = append(lines, to, fill, (size_t)(pixels - end) * channels);
    }
}

void cpu_lines_start(const struct cpu_lines *lines, uint8_t *scratch)
{
    int *held = rows_held(lines, scratch);
    for (size_t i = 0; i < lines->ring_size; i++)
        held[i] = -1;
    uint8_t *fill = memset(line_at(lines, scratch, FILL_LINE), lines->fill, line_elements(lines));
    append(lines, line_at(lines, scratch, PADDING_LINE), fill, line_elements(lines));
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
    uint8_t *line = line_at(lines, scratch, RING_LINE + slot);
    if (held[slot] != row)
        fill_line(lines, input + row * dims[2] * dims[3], line, scratch);
    held[slot] = row;
    return line;
}

const void *const *cpu_lines_taps(const struct cpu_lines *lines, const uint8_t *input, size_t row,
                                  uint8_t *scratch)
{
    const struct infer_axis *down = &lines->window->rows;
    const struct infer_axis *across = &lines->window->columns;
    const int *dims = lines->node->output->shape.dims;
    size_t pixel_bytes = (size_t)dims[3] * element_bytes(lines);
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
