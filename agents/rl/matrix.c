/* Each product is computed in tiles whose sums fit in eight vector registers. A tile's size is a
 * constant at every call, so its loops unroll completely. */
#include "agents/rl/matrix.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "agents/rl/matrix_wide.h"
#include "agents/rl/vectorised.h"

enum {
    TILE_ROWS = 4,
    TALL_TILE_ROWS = 8, /* where a register holds a whole block */
    TILE_COLUMNS = 2
};

float *panel_allocate(size_t rows, size_t stride)
{
    size_t size_bytes = rows * stride * sizeof(float);
    float *data = aligned_alloc(PANEL_BLOCK * sizeof(float), size_bytes);
    if (!data)
        abort(); /* as alloc.h does */
    return memset(data, 0, size_bytes);
}

/* A sum starts from its first term. Zeroing a tile would become a memset, which takes a fifth as
 * long as computing the tile. */
static ALWAYS_INLINE float accumulate(const float *sum, float term, bool first)
{
    return first ? term : *sum + term;
}

static ALWAYS_INLINE void multiply_term(struct matrix_view left, struct panel right, size_t row,
                                        size_t column, size_t height, size_t k,
                                        float sums[][PANEL_BLOCK], bool first)
{
    const float *samples = right.data + k * right.stride + column;
    for (size_t i = 0; i < height; i++) {
        float factor = left.data[(row + i) * left.row_step + k * left.column_step];
#pragma omp simd
        for (size_t lane = 0; lane < PANEL_BLOCK; lane++)
            sums[i][lane] = accumulate(&sums[i][lane], factor * samples[lane], first);
    }
}

static ALWAYS_INLINE void multiply_tile(struct matrix_view left, struct panel right,
                                        struct panel out, size_t row, size_t column, size_t height)
{
    float sums[TALL_TILE_ROWS][PANEL_BLOCK];
    multiply_term(left, right, row, column, height, 0, sums, true);
    for (size_t k = 1; k < right.rows; k++)
        multiply_term(left, right, row, column, height, k, sums, false);

    for (size_t i = 0; i < height; i++) {
#pragma omp simd
        for (size_t lane = 0; lane < PANEL_BLOCK; lane++)
            out.data[(row + i) * out.stride + column + lane] = sums[i][lane];
    }
}

VECTORISED_WIDELY void matrix_multiply(struct matrix_view left, struct panel right,
                                       struct panel out)
{
    for (size_t column = 0; column < out.columns; column += PANEL_BLOCK) {
        size_t row = 0;
        for (; HAS_WIDE_VECTORS() && row + TALL_TILE_ROWS <= out.rows; row += TALL_TILE_ROWS)
            multiply_tile(left, right, out, row, column, TALL_TILE_ROWS);
        for (; row + TILE_ROWS <= out.rows; row += TILE_ROWS)
            multiply_tile(left, right, out, row, column, TILE_ROWS);
        for (; row < out.rows; row++)
            multiply_tile(left, right, out, row, column, 1);
    }
}

static ALWAYS_INLINE void dot_terms(struct panel left, struct panel right, size_t row,
                                    size_t column, size_t height, size_t width, size_t k,
                                    float sums[][TILE_COLUMNS][SUM_LANES], bool first)
{
    for (size_t i = 0; i < height; i++) {
        for (size_t j = 0; j < width; j++) {
            const float *a = left.data + (row + i) * left.stride + k;
            const float *b = right.data + (column + j) * right.stride + k;
#pragma omp simd
            for (size_t lane = 0; lane < SUM_LANES; lane++)
                sums[i][j][lane] = accumulate(&sums[i][j][lane], a[lane] * b[lane], first);
        }
    }
}

static ALWAYS_INLINE void dot_tile(struct panel left, struct panel right, float *out, size_t row,
                                   size_t column, size_t height, size_t width)
{
    float sums[TILE_ROWS][TILE_COLUMNS][SUM_LANES];
    dot_terms(left, right, row, column, height, width, 0, sums, true);
    for (size_t k = SUM_LANES; k < left.columns; k += SUM_LANES)
        dot_terms(left, right, row, column, height, width, k, sums, false);

    for (size_t i = 0; i < height; i++) {
        for (size_t j = 0; j < width; j++)
            out[(row + i) * right.rows + column + j] = add_lanes(sums[i][j]);
    }
}

static ALWAYS_INLINE void dot_rows(struct panel left, struct panel right, float *out, size_t row,
                                   size_t height)
{
    size_t column = 0;
    for (; column + TILE_COLUMNS <= right.rows; column += TILE_COLUMNS)
        dot_tile(left, right, out, row, column, height, TILE_COLUMNS);
    for (; column < right.rows; column++)
        dot_tile(left, right, out, row, column, height, 1);
}

VECTORISED void matrix_multiply_transposed(struct panel left, struct panel right, float *out)
{
    size_t row = matrix_wide_transposed(left, right, out);
    for (; row + TILE_ROWS <= left.rows; row += TILE_ROWS)
        dot_rows(left, right, out, row, TILE_ROWS);
    for (; row < left.rows; row++)
        dot_rows(left, right, out, row, 1);
}
