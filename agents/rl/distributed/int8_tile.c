#include "agents/rl/distributed/int8_tile.h"

#include <string.h>

#include "agents/rl/vectorised.h"

static ALWAYS_INLINE const int8_t *quad_of(const int8_t *samples, size_t quads, size_t sample,
                                           size_t quad)
{
    return samples + (sample * quads + quad) * INT8_QUAD;
}

VECTORISED static void sum_plainly(const struct int8_block *blocks, const int8_t *samples,
                                   size_t quads, struct int8_sums *sums)
{
    struct int8_sums totals = {0};
    for (size_t quad = 0; quad < quads; quad++) {
        for (size_t i = 0; i < INT8_TILE_SAMPLES; i++) {
            const int8_t *inputs = quad_of(samples, quads, i, quad);
            for (size_t j = 0; j < INT8_TILE_UNITS; j++) {
                for (size_t k = 0; k < INT8_QUAD; k++)
                    totals.rows[i][j] += inputs[k] * blocks[quad].weights[j][k];
            }
        }
    }
    *sums = totals;
}

#ifdef __x86_64__
#include <immintrin.h>

/* With the intrinsics' own types, gcc copies every sum twice on each turn of a loop. */
typedef int32_t eight_sums __attribute__((vector_size(32)));
typedef int32_t sixteen_sums __attribute__((vector_size(64)));

static ALWAYS_INLINE int32_t as_lane(const int8_t *quad)
{
    int32_t lane;
    memcpy(&lane, quad, sizeof lane);
    return lane;
}

/* There are registers for half a tile, which starts at the unit `first`. maddubs takes the samples
 * as unsigned, and saturates at 16 bits, which 2 x 127 x 127 is within. */
__attribute__((target("avx2"))) static void sum_half(const struct int8_block *blocks,
                                                     const int8_t *samples, size_t quads,
                                                     size_t first, struct int8_sums *sums)
{
    eight_sums totals[INT8_TILE_SAMPLES][2] = {0};
    for (size_t quad = 0; quad < quads; quad++) {
        for (size_t i = 0; i < INT8_TILE_SAMPLES; i++) {
            __m256i inputs = _mm256_set1_epi32(as_lane(quad_of(samples, quads, i, quad)));
            for (size_t j = 0; j < 2; j++) {
                __m256i weights =
                    _mm256_loadu_si256((const void *)blocks[quad].weights[first + 8 * j]);
                __m256i pairs = _mm256_maddubs_epi16(inputs, weights);
                totals[i][j] += (eight_sums)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
            }
        }
    }
    for (size_t i = 0; i < INT8_TILE_SAMPLES; i++) {
        for (size_t j = 0; j < 2; j++)
            _mm256_storeu_si256((void *)&sums->rows[i][first + 8 * j], (__m256i)totals[i][j]);
    }
}

static void sum_with_avx2(const struct int8_block *blocks, const int8_t *samples, size_t quads,
                          struct int8_sums *sums)
{
    sum_half(blocks, samples, quads, 0, sums);
    sum_half(blocks, samples, quads, INT8_TILE_UNITS / 2, sums);
}

__attribute__((target("avx512f,avx512vnni"))) static void
sum_with_vnni(const struct int8_block *blocks, const int8_t *samples, size_t quads,
              struct int8_sums *sums)
{
    sixteen_sums totals[INT8_TILE_SAMPLES][2] = {0};
    for (size_t quad = 0; quad < quads; quad++) {
        for (size_t i = 0; i < INT8_TILE_SAMPLES; i++) {
            __m512i inputs = _mm512_set1_epi32(as_lane(quad_of(samples, quads, i, quad)));
            for (size_t j = 0; j < 2; j++) {
                __m512i weights = _mm512_loadu_si512(blocks[quad].weights[16 * j]);
                totals[i][j] =
                    (sixteen_sums)_mm512_dpbusd_epi32((__m512i)totals[i][j], inputs, weights);
            }
        }
    }
    for (size_t i = 0; i < INT8_TILE_SAMPLES; i++) {
        for (size_t j = 0; j < 2; j++)
            _mm512_storeu_si512(&sums->rows[i][16 * j], (__m512i)totals[i][j]);
    }
}
#endif

int8_tile_fn *int8_tile_version(enum int8_tile_version version)
{
#ifdef __x86_64__
    if (version >= INT8_TILE_VNNI && __builtin_cpu_supports("avx512vnni"))
        return sum_with_vnni;
    if (version >= INT8_TILE_AVX2 && __builtin_cpu_supports("avx2"))
        return sum_with_avx2;
#else
    (void)version;
#endif
    return sum_plainly;
}
