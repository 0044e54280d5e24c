/* The kernels for AVX2. Its product of bytes, vpmaddubsw, saturates, so operands are widened for
 * vpmaddwd, which adds two exact products to each of 8 sums. */
#include "agents/infer/cpu/kernels.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <string.h>

#include "common/macros.h"

#define TARGET __attribute__((target("avx2")))
#define SIMD(name) _mm256_##name

typedef __m256i vector;

enum {
    LANES = 8,
    GROUP = 2,
    BLOCK = 2 * LANES,
    BYTES = 32,
    TILE_ROWS = 6, /* with two vectors, 12 of the 16 registers hold sums */
    PANEL_VECTORS = 2,
    ODD_LANES = 0xaa,
};

#include "agents/infer/cpu/x86.h"

static bool usable(void)
{
    return __builtin_cpu_supports("avx2");
}

TARGET CPU_INLINE vector load(const void *from)
{
    return _mm256_loadu_si256(from);
}

TARGET CPU_INLINE vector load_widened(const uint8_t *bytes)
{
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
}

TARGET CPU_INLINE vector repeat_64(int64_t value)
{
    return _mm256_set1_epi64x(value);
}

TARGET CPU_INLINE vector blend_lanes(vector even, vector odd)
{
    return _mm256_blend_epi32(even, odd, ODD_LANES);
}

TARGET CPU_INLINE vector upper_halves(vector even, vector odd)
{
    return blend_lanes(odd_lanes(even), odd);
}

TARGET CPU_INLINE vector with_sign(vector size, vector signs)
{
    return _mm256_sign_epi32(size, signs);
}

TARGET CPU_INLINE vector in_order(vector bytes)
{
    return _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* Up to 16 bytes. */
TARGET CPU_INLINE void store(uint8_t *output, __m128i bytes, size_t count)
{
    if (__builtin_expect(count >= BLOCK, true)) {
        _mm_storeu_si128((__m128i *)output, bytes);
        return;
    }
    if (count >= LANES) {
        _mm_storel_epi64((__m128i *)output, bytes);
        bytes = _mm_srli_si128(bytes, LANES);
    }
    uint64_t rest = (uint64_t)_mm_cvtsi128_si64(bytes);
    for (size_t i = count & LANES; i < count; i++, rest >>= 8)
        output[i] = (uint8_t)rest;
}

TARGET CPU_INLINE void store_vector(uint8_t *output, vector bytes, size_t most)
{
    store(output, _mm256_castsi256_si128(bytes), most);
    if (most > BLOCK)
        store(output + BLOCK, _mm256_extracti128_si256(bytes, 1), most - BLOCK);
}

/* With intrinsics, gcc 12 makes all of a tile's products before it adds any, and runs out of
 * registers. */
TARGET CPU_INLINE vector dot(vector sums, vector values, vector weights)
{
    vector products;
    __asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
            : "+x"(sums), "=&x"(products)
            : "x"(values), "xm"(weights));
    return sums;
}

TARGET static void widen(int16_t *to, const uint8_t *from, size_t count)
{
    for (size_t i = 0; i < count; i += BLOCK) {
        vector wide = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(from + i)));
        _mm256_storeu_si256((vector *)(to + i), wide);
    }
}

typedef vector tile_sums[TILE_ROWS][PANEL_VECTORS];

TARGET CPU_INLINE void finish_tile(tile_sums sums, const struct panel *panel, size_t first,
                                   size_t rows, size_t vectors, bool rectifies)
{
    const struct cpu_product *product = &panel->product;
    CPU_EACH_SUM (r, v, rows, vectors)
        sums[r][v] = scale(sums[r][v], &panel->scalers[v], rectifies);
    uint8_t *output = product->output + first * product->output_stride;
    CPU_UNROLL
    for (size_t r = 0; r < rows; r += 2, output += 2 * product->output_stride) {
        size_t next = TG_MIN(r + 1, rows - 1);
        vector values[] = {sums[r][0], sums[r][vectors - 1], sums[next][0],
                           sums[next][vectors - 1]};
        vector bytes = in_order(pack(values, &panel->packer, rectifies));
        store(output, _mm256_castsi256_si128(bytes), product->width);
        if (next > r)
            store(output + product->output_stride, _mm256_extracti128_si256(bytes, 1),
                  product->width);
    }
}

TARGET CPU_INLINE void tile(struct panel *panel, size_t first, size_t rows, size_t vectors)
{
    const struct cpu_product *product = &panel->product;
    tile_sums sums;
    CPU_EACH_SUM (r, v, rows, vectors)
        sums[r][v] = load(product->channels.biases + v * LANES);

    const int16_t *at = (const int16_t *)product->rows + first * product->depth;
    const int16_t *end = at + product->depth;
    const vector *weights = product->weights;
    do {
        CPU_UNROLL
        for (size_t k = 0; k < CPU_DEPTH_UNIT; k += GROUP, weights += vectors) {
            CPU_EACH_SUM (r, v, rows, vectors) {
                int32_t two;
                memcpy(&two, at + r * product->depth + k, sizeof two);
                sums[r][v] = dot(sums[r][v], _mm256_set1_epi32(two), weights[v]);
            }
        }
        cpu_prefetch(&panel->ahead, BYTES / 2);
        at += CPU_DEPTH_UNIT;
    } while (at < end);

    if (product->channels.rectifies)
        finish_tile(sums, panel, first, rows, vectors, true);
    else
        finish_tile(sums, panel, first, rows, vectors, false);
}

TARGET CPU_INLINE void tiles(const struct cpu_product *product, size_t vectors)
{
    struct panel panel;
    panel_init(&panel, product, vectors, sizeof(int16_t));

    size_t row = 0;
    for (; row + TILE_ROWS <= product->count; row += TILE_ROWS)
        tile(&panel, row, TILE_ROWS, vectors);
    for (; row + 2 <= product->count; row += 2)
        tile(&panel, row, 2, vectors);
    if (row < product->count)
        tile(&panel, row, 1, vectors);
}

TARGET static void multiply(const struct cpu_product *product)
{
    if (product->width > LANES)
        tiles(product, 2);
    else
        tiles(product, 1);
}

/* Adds two taps of 16 elements. One that is not there repeats the first, and has no weight. */
TARGET CPU_INLINE void add_taps(vector *sums, const void *const *taps, size_t count, size_t at,
                                const vector *weights)
{
    vector a = _mm256_lddqu_si256((const vector *)((const int16_t *)taps[0] + at));
    vector b = _mm256_lddqu_si256((const vector *)((const int16_t *)taps[count > 1] + at));
    sums[0] = dot(sums[0], _mm256_unpacklo_epi16(a, b), weights[0]);
    sums[1] = dot(sums[1], _mm256_unpackhi_epi16(a, b), weights[1]);
}

/* Two spans at a time, since each alone is a chain of instructions that wait for one another. */
TARGET CPU_INLINE void depthwise_block(const struct cpu_depthwise *filter, const void *const *taps,
                                       size_t tap_count, size_t first, uint8_t *output,
                                       bool rectifies)
{
    size_t groups = (tap_count + GROUP - 1) / GROUP;
    const vector *weights = (const vector *)filter->weights + first / LANES * groups;
    const vector *biases = (const vector *)(filter->channels.biases + first);
    struct packer packer = packer_of(&filter->channels.range, rectifies);
    struct scaler scalers[] = {scaler_at(&filter->channels, first, rectifies),
                               scaler_at(&filter->channels, first + LANES, rectifies)};

    for (size_t at = first; at < filter->length; at += 2 * filter->span) {
        size_t next = at + filter->span < filter->length ? at + filter->span : at;
        vector sums[] = {biases[0], biases[1], biases[0], biases[1]};
#pragma GCC unroll 5
        for (size_t g = 0; g < groups; g++) {
            add_taps(sums, taps + g * GROUP, tap_count - g * GROUP, at, weights + 2 * g);
            add_taps(sums + 2, taps + g * GROUP, tap_count - g * GROUP, next, weights + 2 * g);
        }
        CPU_UNROLL
        for (size_t v = 0; v < 4; v++)
            sums[v] = scale(sums[v], &scalers[v % 2], rectifies);
        vector bytes =
            _mm256_permute4x64_epi64(pack(sums, &packer, rectifies), _MM_SHUFFLE(3, 1, 2, 0));
        size_t width = filter->span - first;
        store(output + at, _mm256_castsi256_si128(bytes), TG_MIN(width, filter->length - at));
        store(output + next, _mm256_extracti128_si256(bytes, 1),
              TG_MIN(width, filter->length - next));
    }
}

TARGET static void depthwise(const struct cpu_depthwise *shared, const void *const *taps,
                             uint8_t *restrict output)
{
    const struct cpu_depthwise filter = *shared;
    for (size_t first = 0; first < filter.span; first += BLOCK) {
        if (filter.taps == 9 && filter.channels.rectifies)
            depthwise_block(&filter, taps, 9, first, output, true);
        else
            depthwise_block(&filter, taps, filter.taps, first, output, false);
    }
}

const struct cpu_kernels cpu_avx2_kernels = {
    .name = "avx2",
    .usable = usable,
    .lanes = LANES,
    .group = GROUP,
    .panel_vectors = PANEL_VECTORS,
    .block_vectors = 2,
    .widen = widen,
    .multiply = multiply,
    .depthwise = depthwise,
    .pair = pair,
    .lookup = cpu_portable_lookup,
};

#endif
