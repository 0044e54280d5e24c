/* lines.h - the input of a window that reads each channel alone, laid out so that a whole output
 * row is one flat loop, with no edges and whatever the number of channels.
 *
 * Each input row is copied once, into a line of a small ring. The copy is padded, has the output's
 * channels, and is sorted by column modulo the stride. So under every tap lie, side by side, the
 * elements that it reads for the whole output row. */
#pragma once

#include "agents/infer/cpu/step.h"

struct cpu_lines {
    const struct infer_node *node;
    const struct infer_window *window;
    uint8_t fill;
    void (*widen)(int16_t *to, const uint8_t *from, size_t count); /* NULL for lines of bytes */
    size_t phases;
    size_t phase_pixels;
    size_t line_bytes;
    size_t ring_size;
    size_t lines_at; /* in scratch memory */
    size_t scratch_bytes;
};

/* Takes the first four fields. Returns false if the ring would be too large. */
bool cpu_lines_init(struct cpu_lines *lines);

/* Empties the ring. */
void cpu_lines_start(const struct cpu_lines *lines, uint8_t *scratch);

/* The taps of an output row, which is counted through the batch. They last until the next call. */
const void *const *cpu_lines_taps(const struct cpu_lines *lines, const uint8_t *input, size_t row,
                                  uint8_t *scratch);
