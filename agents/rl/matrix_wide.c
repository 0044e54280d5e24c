/* A sum has eight lanes on every processor, so a register holds those of two rows side by side,
 * which no compiler finds by itself. */
#include "agents/rl/matrix_wide.h"

#include "agents/rl/vectorised.h"
#include "common/macros.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f,avx512dq")))

enum {
    PAIRS = 2, /* of rows in a tile */
    TILE_ROWS = 2 * PAIRS,
    TILE_COLUMNS = 4
};

static AVX512 ALWAYS_INLINE __m512 load_pair(const float *first, size_t stride)
{
    __m512 low = _mm512_castps256_ps512(_mm256_loadu_ps(first));
    return _mm512_insertf32x8(low, _mm256_loadu_ps(first + stride), 1);
}

static AVX512 ALWAYS_INLINE void dot_terms(struct panel left, struct panel right, size_t width,
                                           size_t k, __m512 sums[][TILE_COLUMNS])
{
    for (size_t pair = 0; pair < PAIRS; pair++) {
        __m512 a = load_pair(left.data + 2 * pair * left.stride + k, left.stride);
        for (size_t j = 0; j < width; j++) {
            __m512 b = _mm512_broadcast_f32x8(_mm256_loadu_ps(right.data + j * right.stride + k));
            __m512 term = _mm512_mul_ps(a, b);
            sums[pair][j] = k == 0 ? term : _mm512_add_ps(sums[pair][j], term);
        }
    }
}

/* As add_lanes(), for both halves. The totals are in lanes 0 and 8. */
static AVX512 ALWAYS_INLINE __m512 add_both(__m512 sums)
{
    sums = _mm512_add_ps(sums, _mm512_shuffle_f32x4(sums, sums, _MM_SHUFFLE(2, 3, 0, 1)));
    sums = _mm512_add_ps(sums, _mm512_permute_ps(sums, _MM_SHUFFLE(1, 0, 3, 2)));
    return _mm512_add_ps(sums, _mm512_permute_ps(sums, _MM_SHUFFLE(2, 3, 0, 1)));
}

/* The panels and `out` start at the tile. */
static AVX512 ALWAYS_INLINE void dot_tile(struct panel left, struct panel right, size_t width,
                                          float *out)
{
    __m512 sums[PAIRS][TILE_COLUMNS];
    dot_terms(left, right, width, 0, sums);
    for (size_t k = SUM_LANES; k < left.columns; k += SUM_LANES)
        dot_terms(left, right, width, k, sums);

    for (size_t pair = 0; pair < PAIRS; pair++) {
        for (size_t j = 0; j < width; j++) {
            __m512 totals = add_both(sums[pair][j]);
            out[2 * pair * right.rows + j] = totals[0];
            out[(2 * pair + 1) * right.rows + j] = totals[SUM_LANES];
        }
    }
}

static AVX512 void dot_rows(struct panel left, struct panel right, float *out)
{
    size_t column = 0;
    for (; column + TILE_COLUMNS <= right.rows; column += TILE_COLUMNS) {
        dot_tile(left, right, TILE_COLUMNS, out + column);
        right.data += TILE_COLUMNS * right.stride;
    }
    for (; column < right.rows; column++) {
        dot_tile(left, right, 1, out + column);
        right.data += right.stride;
    }
}

size_t matrix_wide_transposed(struct panel left, struct panel right, float *out)
{
    if (!__builtin_cpu_supports("avx512dq"))
        return 0;
    size_t row = 0;
    for (; row + TILE_ROWS <= left.rows; row += TILE_ROWS) {
        dot_rows(left, right, out + row * right.rows);
        left.data += TILE_ROWS * left.stride;
    }
    return row;
}

#else

size_t matrix_wide_transposed(struct panel left TG_UNUSED, struct panel right TG_UNUSED,
                              float *out TG_UNUSED)
{
    return 0;
}

#endif
