/* The kernels for AVX2. Its product of bytes, vpmaddubsw, saturates, so operands are widened for
 * vpmaddwd, which adds two exact products to each of 8 sums. */
#include "agents/infer/cpu/kernels.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <string.h>

#include "agents/infer/graph.h"
#include "common/macros.h"

#define TARGET __attribute__((target("avx2")))

enum {
    LANES = 8,
    GROUP = 2,
    BLOCK = 2 * LANES,
    BYTES = 32,
    TILE_ROWS = 6, /* with two vectors, 12 of the 16 registers hold sums */
    PANEL_VECTORS = 2,
    ODD_LANES = 0xaa,
};

static bool usable(void)
{
    return __builtin_cpu_supports("avx2");
}

TARGET CPU_INLINE __m256i load(const void *from)
{
    return _mm256_loadu_si256(from);
}

/* With intrinsics, gcc 12 makes all of a tile's products before it adds any, and runs out of
 * registers. */
TARGET CPU_INLINE __m256i dot(__m256i sums, __m256i values, __m256i weights)
{
    __m256i products;
    __asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
            : "+x"(sums), "=&x"(products)
            : "x"(values), "xm"(weights));
    return sums;
}

/* Multipliers, made ready. Products have 64 bits, so even and odd lanes are multiplied apart. */
struct scaler {
    __m256i mantissas[2];
    __m256i nudges[2]; /* if it rectifies: both roundings' halves, for the even and odd products */
    __m256i left;
    __m256i half;
    __m256i right;
};

TARGET CPU_INLINE __m256i odd_lanes(__m256i x)
{
    return _mm256_shuffle_epi32(x, _MM_SHUFFLE(3, 3, 1, 1));
}

TARGET CPU_INLINE struct scaler scaler_of(__m256i mantissas, __m256i exponents, bool rectifies)
{
    struct scaler scaler = {.mantissas = {mantissas, odd_lanes(mantissas)}};
    scaler.left = _mm256_max_epi32(exponents, _mm256_setzero_si256());
    scaler.right = _mm256_sub_epi32(scaler.left, exponents);
    scaler.half = _mm256_srli_epi32(_mm256_sllv_epi32(_mm256_set1_epi32(1), scaler.right), 1);
    if (rectifies) {
        const __m256i first_half = _mm256_set1_epi64x(1 << 30);
        scaler.right = _mm256_sub_epi32(_mm256_set1_epi32(-1), exponents);
        __m256i halves = _mm256_sllv_epi32(_mm256_set1_epi32(2), scaler.right);
        scaler.nudges[0] = _mm256_add_epi64(_mm256_mul_epu32(halves, first_half), first_half);
        scaler.nudges[1] =
            _mm256_add_epi64(_mm256_mul_epu32(odd_lanes(halves), first_half), first_half);
    }
    return scaler;
}

TARGET CPU_INLINE struct scaler scaler_at(const struct cpu_channels *channels, size_t first,
                                          bool rectifies)
{
    return scaler_of(load(channels->mantissas + first), load(channels->exponents + first),
                     rectifies);
}

TARGET CPU_INLINE struct scaler scaler_for_all(struct infer_multiplier by)
{
    return scaler_of(_mm256_set1_epi32(by.mantissa), _mm256_set1_epi32(by.exponent), false);
}

/* infer_scale(). If it rectifies, a negative result may be one too high. */
TARGET CPU_INLINE __m256i scale(__m256i x, const struct scaler *by, bool rectifies)
{
    if (!rectifies)
        x = _mm256_sllv_epi32(x, by->left);
    __m256i even = _mm256_mul_epi32(x, by->mantissas[0]);
    __m256i odd = _mm256_mul_epi32(odd_lanes(x), by->mantissas[1]);
    if (rectifies) {
        even = _mm256_add_epi64(even, by->nudges[0]);
        odd = _mm256_add_epi64(odd, by->nudges[1]);
        return _mm256_srav_epi32(_mm256_blend_epi32(odd_lanes(even), odd, ODD_LANES), by->right);
    }
    const __m256i first_half = _mm256_set1_epi64x(1 << 30);
    even = _mm256_srli_epi64(_mm256_add_epi64(even, first_half), 31);
    odd = _mm256_add_epi64(odd, first_half);
    __m256i high = _mm256_blend_epi32(even, _mm256_add_epi64(odd, odd), ODD_LANES);
    __m256i size = _mm256_srlv_epi32(_mm256_add_epi32(_mm256_abs_epi32(high), by->half), by->right);
    return _mm256_sign_epi32(size, high);
}

struct packer {
    __m256i zero_point; /* in bytes if it rectifies, and otherwise in 16 bits */
    __m256i low;
    __m256i high;
};

TARGET CPU_INLINE struct packer packer_of(const struct cpu_range *range, bool rectifies)
{
    return (struct packer){_mm256_set1_epi16((short)(range->zero_point * (rectifies ? 0x101 : 1))),
                           _mm256_set1_epi8((char)range->low), _mm256_set1_epi8((char)range->high)};
}

/* Within each 128 bits, the four vectors take turns. */
TARGET CPU_INLINE __m256i pack(const __m256i *values, const struct packer *packer, bool rectifies)
{
    __m256i a = _mm256_packs_epi32(values[0], values[1]);
    __m256i b = _mm256_packs_epi32(values[2], values[3]);
    if (rectifies)
        return _mm256_min_epu8(_mm256_adds_epu8(_mm256_packus_epi16(a, b), packer->zero_point),
                               packer->high);
    a = _mm256_adds_epi16(a, packer->zero_point);
    b = _mm256_adds_epi16(b, packer->zero_point);
    return _mm256_min_epu8(_mm256_max_epu8(_mm256_packus_epi16(a, b), packer->low), packer->high);
}

/* Puts packed vectors one after another. */
TARGET CPU_INLINE __m256i in_order(__m256i bytes)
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

TARGET static void widen(int16_t *to, const uint8_t *from, size_t count)
{
    for (size_t i = 0; i < count; i += BLOCK) {
        __m256i wide = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(from + i)));
        _mm256_storeu_si256((__m256i *)(to + i), wide);
    }
}

/* A product, with what all its tiles share. */
struct panel {
    struct cpu_product product;
    struct scaler scalers[PANEL_VECTORS];
    struct packer packer;
    uintptr_t ahead; /* how far the next panel has been prefetched */
};

typedef __m256i tile_sums[TILE_ROWS][PANEL_VECTORS];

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
        __m256i values[] = {sums[r][0], sums[r][vectors - 1], sums[next][0],
                            sums[next][vectors - 1]};
        __m256i bytes = in_order(pack(values, &panel->packer, rectifies));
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
    const __m256i *weights = product->weights;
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
    const struct cpu_channels *channels = &product->channels;
    struct panel panel;
    panel.product = *product;
    panel.packer = packer_of(&channels->range, channels->rectifies);
    panel.ahead = (uintptr_t)product->weights + product->depth * vectors * LANES * sizeof(int16_t);
    CPU_UNROLL
    for (size_t v = 0; v < vectors; v++)
        panel.scalers[v] = scaler_at(channels, v * LANES, channels->rectifies);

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
TARGET CPU_INLINE void add_taps(__m256i *sums, const void *const *taps, size_t count, size_t at,
                                const __m256i *weights)
{
    __m256i a = _mm256_lddqu_si256((const __m256i *)((const int16_t *)taps[0] + at));
    __m256i b = _mm256_lddqu_si256((const __m256i *)((const int16_t *)taps[count > 1] + at));
    sums[0] = dot(sums[0], _mm256_unpacklo_epi16(a, b), weights[0]);
    sums[1] = dot(sums[1], _mm256_unpackhi_epi16(a, b), weights[1]);
}

/* Two spans at a time, since each alone is a chain of instructions that wait for one another. */
TARGET CPU_INLINE void depthwise_block(const struct cpu_depthwise *filter, const void *const *taps,
                                       size_t tap_count, size_t first, uint8_t *output,
                                       bool rectifies)
{
    size_t groups = (tap_count + GROUP - 1) / GROUP;
    const __m256i *weights = (const __m256i *)filter->weights + first / LANES * groups;
    const __m256i *biases = (const __m256i *)(filter->channels.biases + first);
    struct packer packer = packer_of(&filter->channels.range, rectifies);
    struct scaler scalers[] = {scaler_at(&filter->channels, first, rectifies),
                               scaler_at(&filter->channels, first + LANES, rectifies)};

    for (size_t at = first; at < filter->length; at += 2 * filter->span) {
        size_t next = at + filter->span < filter->length ? at + filter->span : at;
        __m256i sums[] = {biases[0], biases[1], biases[0], biases[1]};
#pragma GCC unroll 5
        for (size_t g = 0; g < groups; g++) {
            add_taps(sums, taps + g * GROUP, tap_count - g * GROUP, at, weights + 2 * g);
            add_taps(sums + 2, taps + g * GROUP, tap_count - g * GROUP, next, weights + 2 * g);
        }
        CPU_UNROLL
        for (size_t v = 0; v < 4; v++)
            sums[v] = scale(sums[v], &scalers[v % 2], rectifies);
        __m256i bytes =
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

TARGET CPU_INLINE __m256i centre(const uint8_t *bytes, int zero_point)
{
    __m256i values = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
    return _mm256_sub_epi32(values, _mm256_set1_epi32(zero_point));
}

TARGET static void pair(const struct cpu_pair *pair, const uint8_t *a, const uint8_t *b,
                        uint8_t *restrict output, size_t count)
{
    struct scaler inputs[] = {scaler_for_all(pair->inputs[0]), scaler_for_all(pair->inputs[1])};
    struct scaler result = scaler_for_all(pair->result);
    struct packer packer = packer_of(&pair->range, false);
    for (size_t at = 0; at < count; at += BYTES) {
        __m256i values[4];
        for (size_t v = 0; v < 4; v++) {
            __m256i x = centre(a + at + v * LANES, pair->zero_points[0]);
            __m256i y = centre(b + at + v * LANES, pair->zero_points[1]);
            if (pair->multiplies)
                x = _mm256_mullo_epi32(x, y);
            else
                x = _mm256_add_epi32(
                    scale(_mm256_slli_epi32(x, INFER_ADD_SHIFT), &inputs[0], false),
                    scale(_mm256_slli_epi32(y, INFER_ADD_SHIFT), &inputs[1], false));
            values[v] = scale(x, &result, false);
        }
        __m256i bytes = in_order(pack(values, &packer, false));
        store(output + at, _mm256_castsi256_si128(bytes), count - at);
        if (count - at > BLOCK)
            store(output + at + BLOCK, _mm256_extracti128_si256(bytes, 1), count - at - BLOCK);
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
