#include "agents/infer/peakshift/layout.h"

#include <string.h>

#include "agents/infer/peakshift/compiler.h"
#include "common/alloc.h"
#include "common/macros.h"

struct layout layout_of(const struct infer_tensor *tensor)
{
    const struct infer_shape *shape = &tensor->shape;
    struct layout layout = {
        .height = shape->rank == 4 ? shape->dims[1] : 1,
        .width = shape->rank == 4 ? shape->dims[2] : 1,
        .channels = shape->rank > 0 ? shape->dims[shape->rank - 1] : 1,
    };
    int pixels = layout.height * layout.width;
    layout.images = (int)infer_shape_count(shape) / layout.channels / pixels;
    layout.planes = divide_up(layout.channels, CORE_LANES);
    layout.image_words = round_up(pixels, CORE_BEAT_WORDS);
    layout.plane_words = layout.images * layout.image_words;
    return layout;
}

struct layout layout_of_windows(const struct infer_node *conv)
{
    struct layout layout = layout_of(conv->output);
    layout.channels = conv->filter.depth;
    layout.planes = divide_up(layout.channels, CORE_LANES);
    return layout;
}

uint64_t layout_bytes(const struct layout *layout)
{
    return (uint64_t)layout->planes * (uint64_t)layout->plane_words * CORE_LANES;
}

bool layout_same_pixels(const struct layout *a, const struct layout *b)
{
    return a->images == b->images && a->height * a->width == b->height * b->width;
}

/* Copies `count` channels. Adding 128 to an int8 flips its top bit, and so does taking it away. */
static inline void copy_word(uint8_t *to, const uint8_t *from, size_t count, uint64_t flip)
{
    if (count == CORE_LANES) {
        uint64_t word;
        memcpy(&word, from, sizeof word);
        word ^= flip;
        memcpy(to, &word, sizeof word);
    } else {
        for (size_t i = 0; i < count; i++)
            to[i] = from[i] ^ (uint8_t)flip;
    }
}

/* Walks the buffer in order, because a board's memory may be uncached. */
static inline void convert(struct layout layout, enum infer_type type, uint8_t *to,
                           const uint8_t *from, bool packs)
{
    uint64_t flip = type == INFER_INT8 ? UINT64_C(0x8080808080808080) : 0;
    size_t pixels = (size_t)layout.height * (size_t)layout.width;
    size_t channels = (size_t)layout.channels;

    size_t first_word = 0;
    for (size_t channel = 0; channel < channels; channel += CORE_LANES) {
        size_t count = TG_MIN(channels - channel, CORE_LANES);
        for (size_t image = 0; image < (size_t)layout.images; image++) {
            for (size_t pixel = 0; pixel < pixels; pixel++) {
                size_t packed = (first_word + pixel) * CORE_LANES;
                size_t plain = (image * pixels + pixel) * channels + channel;
                copy_word(to + (packs ? packed : plain), from + (packs ? plain : packed), count,
                          flip);
            }
            first_word += (size_t)layout.image_words;
        }
    }
}

/* Appends one tap row of an output's window. `row` is NULL outside the input. */
static uint8_t *gather_row(const struct infer_node *conv, const uint8_t *row, int output_column,
                           uint8_t *to)
{
    const struct infer_tensor *input = conv->inputs[0];
    const struct infer_axis *axis = &conv->filter.window.columns;
    int channels = input->shape.dims[3];
    for (int tap = 0; tap < axis->size; tap++) {
        int column = output_column * axis->stride - axis->padding + tap * axis->dilation;
        bool inside = row && column >= 0 && column < input->shape.dims[2];
        for (int channel = 0; channel < channels; channel++)
            *to++ = inside ? row[column * channels + channel] : (uint8_t)input->zero_point;
    }
    return to;
}

static void gather_windows(const struct infer_node *conv, const uint8_t *elements, uint8_t *to)
{
    const int *in = conv->inputs[0]->shape.dims;
    const int *out = conv->output->shape.dims;
    const struct infer_axis *axis = &conv->filter.window.rows;
    for (int line = 0; line < out[0] * out[1]; line++) {
        int top = line % out[1] * axis->stride - axis->padding;
        int first_row = line / out[1] * in[1];
        for (int column = 0; column < out[2]; column++) {
            for (int tap = 0; tap < axis->size; tap++) {
                int row = top + tap * axis->dilation;
                bool inside = row >= 0 && row < in[1];
                to = gather_row(conv, inside ? &elements[(first_row + row) * in[2] * in[3]] : NULL,
                                column, to);
            }
        }
    }
}

void peakshift_pack(const struct peakshift_buffer *buffer, const void *elements, void *memory)
{
    const struct infer_tensor *tensor = buffer->tensor;
    uint8_t *packed = (uint8_t *)memory + buffer->offset;
    if (!buffer->gathered_for) {
        convert(layout_of(tensor), tensor->type, packed, elements, true);
        return;
    }
    uint8_t *windows = tg_calloc(buffer->bytes, 1);
    gather_windows(buffer->gathered_for, elements, windows);
    convert(layout_of_windows(buffer->gathered_for), tensor->type, packed, windows, true);
    free(windows);
}

void peakshift_unpack(const struct peakshift_buffer *buffer, const void *memory, void *elements)
{
    const struct infer_tensor *tensor = buffer->tensor;
    convert(layout_of(tensor), tensor->type, elements, (const uint8_t *)memory + buffer->offset,
            false);
}
