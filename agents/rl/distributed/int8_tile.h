/* int8_tile.h - the sums of products for a few samples and some units, where int8 actors spend
 * their time. Every version gives the same sums. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    INT8_LEVELS = 127, /* on each side of zero */
    INT8_QUAD = 4,     /* inputs, whose products one lane of a vector sums */
    INT8_TILE_SAMPLES = 4,
    INT8_TILE_UNITS = 32,
};

/* What a tile's units multiply one quad of inputs by. */
struct int8_block {
    int8_t weights[INT8_TILE_UNITS][INT8_QUAD];
};

struct int8_sums {
    int32_t rows[INT8_TILE_SAMPLES][INT8_TILE_UNITS];
};

/* There is a block for each of `quads`, and `samples` has a row of that many for each sample. */
typedef void int8_tile_fn(const struct int8_block *blocks, const int8_t *samples, size_t quads,
                          struct int8_sums *sums);

/* From the slowest. Only the first takes samples that are negative. */
enum int8_tile_version {
    INT8_TILE_PLAIN,
    INT8_TILE_AVX2,
    INT8_TILE_VNNI,
};

/* That version, or else the next slower that this processor can run. */
int8_tile_fn *int8_tile_version(enum int8_tile_version version);
