/* layout.h - how a tensor lies in the core's memory: [plane][image][pixel][8 channels].
 *
 * Each image begins on a beat. Only a tensor of rank 4 has images of more than one pixel. The spare
 * channels of the last plane, and the spare pixel of an odd image, hold anything. */
#pragma once

#include "agents/infer/lifted.h"
#include "agents/infer/peakshift/descriptor.h"

struct layout {
    int images;
    int height;
    int width;
    int channels;
    int planes;
    int image_words;
    int plane_words;
};

struct layout layout_of(const struct infer_tensor *tensor);
struct layout layout_of_windows(const struct infer_node *conv); /* each as one output's channels */
uint64_t layout_bytes(const struct layout *layout);

/* Whether the same element is at the same place in both, but for the number of channels. */
bool layout_same_pixels(const struct layout *a, const struct layout *b);

/* A value of the tensor's type, as the core has it. */
static inline uint8_t layout_byte(const struct infer_tensor *tensor, int32_t value)
{
    return (uint8_t)(value + infer_lift(tensor));
}

static inline int divide_up(int value, int by)
{
    return (value + by - 1) / by;
}

static inline int round_up(int value, int to)
{
    return divide_up(value, to) * to;
}
