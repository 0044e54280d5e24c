/* The kernels for AVX-512 with VNNI, whose vpdpbusd adds four products of an unsigned and a signed
 * byte to each of 16 sums. */
#include "agents/infer/cpu/kernels.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <string.h>

#include "agents/infer/graph.h"
#include "common/macros.h"

#define TARGET __attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni")))

enum {
    LANES = 16,
    GROUP = 4,
    BYTES = 64,
    TILE_ROWS = 8, /* with three vectors, 24 of the 32 registers hold sums */
    PANEL_VECTORS = 3,
    SHALLOW_DEPTH = 96,
    ODD_LANES = 0xaaaa,
};

static bool usable(void)
{
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512vnni");
}

TARGET CPU_INLINE __m512i load(const void *from)
{
    return _mm512_loadu_si512(from);
}

CPU_INLINE __mmask64 first_bytes(size_t count)
{
    return count < BYTES ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/* With the intrinsic, gcc 12 copies every sum to another register and back in each turn. */
TARGET CPU_INLINE __m512i dot(__m512i sums, __m512i values, __m512i weights)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(values), "vm"(weights));
    return sums;
}

/* Multipliers, made ready. Products have 64 bits, so even and odd lanes are multiplied apart. */
struct scaler {
    __m512i mantissas[2];
    __m512i nudges[2]; /* if it rectifies: both roundings' halves, for the even and odd products */
    __m512i left;
    __m512i half;
    __m512i right;
};

TARGET CPU_INLINE __m512i odd_lanes(__m512i x)
{
    return _mm512_shuffle_epi32(x, _MM_PERM_DDBB);
}

TARGET CPU_INLINE struct scaler scaler_of(__m512i mantissas, __m512i exponents, bool rectifies)
{
    const __m512i zero = _mm512_setzero_si512();
    const __m512i one = _mm512_set1_epi32(1);
    struct scaler scaler = {.mantissas = {mantissas, odd_lanes(mantissas)}};
    scaler.left = _mm512_max_epi32(exponents, zero);
    scaler.right = _mm512_sub_epi32(scaler.left, exponents);
    scaler.half = _mm512_srli_epi32(_mm512_sllv_epi32(one, scaler.right), 1);
    if (rectifies) {
        const __m512i first_half = _mm512_set1_epi64(1 << 30);
        scaler.right = _mm512_sub_epi32(_mm512_set1_epi32(-1), exponents);
        __m512i halves = _mm512_sllv_epi32(_mm512_set1_epi32(2), scaler.right);
        scaler.nudges[0] = _mm512_add_epi64(_mm512_mul_epu32(halves, first_half), first_half);
        scaler.nudges[1] =
            _mm512_add_epi64(_mm512_mul_epu32(odd_lanes(halves), first_half), first_half);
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
    return scaler_of(_mm512_set1_epi32(by.mantissa), _mm512_set1_epi32(by.exponent), false);
}

/* infer_scale(). If it rectifies, a negative result may be one too high. */
TARGET CPU_INLINE __m512i scale(__m512i x, const struct scaler *by, bool rectifies)
{
    if (!rectifies)
        x = _mm512_sllv_epi32(x, by->left);
    __m512i even = _mm512_mul_epi32(x, by->mantissas[0]);
    __m512i odd = _mm512_mul_epi32(odd_lanes(x), by->mantissas[1]);
    if (rectifies) {
        even = _mm512_add_epi64(even, by->nudges[0]);
        odd = _mm512_add_epi64(odd, by->nudges[1]);
        __m512i high = _mm512_mask_shuffle_epi32(odd, (__mmask16)~ODD_LANES, even, _MM_PERM_DDBB);
        return _mm512_srav_epi32(high, by->right);
    }
    const __m512i first_half = _mm512_set1_epi64(1 << 30);
    even = _mm512_srli_epi64(_mm512_add_epi64(even, first_half), 31);
    odd = _mm512_add_epi64(odd, first_half);
    __m512i high = _mm512_mask_blend_epi32(ODD_LANES, even, _mm512_add_epi64(odd, odd));
    __m512i size = _mm512_srlv_epi32(_mm512_add_epi32(_mm512_abs_epi32(high), by->half), by->right);
    const __m512i zero = _mm512_setzero_si512();
    return _mm512_mask_sub_epi32(size, _mm512_cmplt_epi32_mask(high, zero), zero, size);
}

struct packer {
    __m512i zero_point; /* in bytes if it rectifies, and otherwise in 16 bits */
    __m512i low;
    __m512i high;
};

TARGET CPU_INLINE struct packer packer_of(const struct cpu_range *range, bool rectifies)
{
    return (struct packer){_mm512_set1_epi16((short)(range->zero_point * (rectifies ? 0x101 : 1))),
                           _mm512_set1_epi8((char)range->low), _mm512_set1_epi8((char)range->high)};
}

/* Within each 128 bits, the four vectors take turns. */
TARGET CPU_INLINE __m512i pack(const __m512i *values, const struct packer *packer, bool rectifies)
{
    __m512i a = _mm512_packs_epi32(values[0], values[1]);
    __m512i b = _mm512_packs_epi32(values[2], values[3]);
    if (rectifies)
        return _mm512_min_epu8(_mm512_adds_epu8(_mm512_packus_epi16(a, b), packer->zero_point),
                               packer->high);
    a = _mm512_adds_epi16(a, packer->zero_point);
    b = _mm512_adds_epi16(b, packer->zero_point);
    return _mm512_min_epu8(_mm512_max_epu8(_mm512_packus_epi16(a, b), packer->low), packer->high);
}

/* Puts packed vectors one after another. */
TARGET CPU_INLINE __m512i in_order(__m512i bytes)
{
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return _mm512_permutexvar_epi32(order, bytes);
}

TARGET static void sum_rows(const struct cpu_product *product, int factor, int32_t *terms)
{
    size_t depth = product->depth;
    const __m512i zero = _mm512_setzero_si512();
    const uint8_t *row = product->rows;
    size_t whole = (depth - 1) / BYTES * BYTES;
    __mmask64 rest = first_bytes(depth - whole);
    for (size_t i = 0; i < product->count; i++, row += depth) {
        __m512i sums = _mm512_sad_epu8(_mm512_maskz_loadu_epi8(rest, row + whole), zero);
        for (size_t k = 0; k < whole; k += BYTES)
            sums = _mm512_add_epi64(sums, _mm512_sad_epu8(load(row + k), zero));
        terms[i] = (int32_t)(_mm512_reduce_add_epi64(sums) * factor);
    }
}

/* A product, with what all its tiles share. */
struct panel {
    struct cpu_product product;
    struct scaler scalers[PANEL_VECTORS];
    struct packer packer;
    uintptr_t ahead; /* how far the next panel has been prefetched */
};

typedef __m512i tile_sums[TILE_ROWS][PANEL_VECTORS];

TARGET CPU_INLINE void start_tile(tile_sums sums, const struct cpu_product *product, size_t first,
                                  size_t rows, size_t vectors)
{
    CPU_EACH_SUM (r, v, rows, vectors)
        sums[r][v] = load(product->channels.biases + v * LANES);
    if (product->row_terms) {
        CPU_EACH_SUM (r, v, rows, vectors)
            sums[r][v] =
                _mm512_add_epi32(sums[r][v], _mm512_set1_epi32(product->row_terms[first + r]));
    }
}

TARGET CPU_INLINE void finish_tile(tile_sums sums, const struct panel *panel, size_t first,
                                   size_t rows, size_t vectors, bool rectifies)
{
    const struct cpu_product *product = &panel->product;
    CPU_EACH_SUM (v, r, vectors, rows)
        sums[r][v] = scale(sums[r][v], &panel->scalers[v], rectifies);
    uint8_t *output = product->output + first * product->output_stride;
    CPU_UNROLL
    for (size_t r = 0; r < rows; r++, output += product->output_stride) {
        __m512i values[] = {sums[r][0], sums[r][1 % vectors], sums[r][2 % vectors],
                            sums[r][1 % vectors]};
        __m512i bytes = in_order(pack(values, &panel->packer, rectifies));
        __mmask64 mask = first_bytes(product->width);
        if (vectors == 1)
            _mm_mask_storeu_epi8(output, (__mmask16)mask, _mm512_castsi512_si128(bytes));
        else if (vectors == 2)
            _mm256_mask_storeu_epi8(output, (__mmask32)mask, _mm512_castsi512_si256(bytes));
        else
            _mm512_mask_storeu_epi8(output, mask, bytes);
    }
}

TARGET CPU_INLINE void tile(struct panel *panel, size_t first, size_t rows, size_t vectors)
{
    const struct cpu_product *product = &panel->product;
    tile_sums sums;
    start_tile(sums, product, first, rows, vectors);

    const uint8_t *at = (const uint8_t *)product->rows + first * product->depth;
    const uint8_t *end = at + product->depth;
    const __m512i *weights = product->weights;
    do {
        CPU_EACH_SUM (r, v, rows, vectors) {
            int32_t four;
            memcpy(&four, at + r * product->depth, sizeof four);
            sums[r][v] = dot(sums[r][v], _mm512_set1_epi32(four), weights[v]);
        }
        cpu_prefetch(&panel->ahead, BYTES / 2);
        weights += vectors;
        at += GROUP;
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
    panel.ahead = (uintptr_t)product->weights + product->depth * vectors * LANES;
    CPU_UNROLL
    for (size_t v = 0; v < vectors; v++)
        panel.scalers[v] = scaler_at(channels, v * LANES, channels->rectifies);

    /* The processor can finish one tile during the next one's products only if both are short. */
    bool shallow = vectors == PANEL_VECTORS && product->depth <= SHALLOW_DEPTH;
    size_t row = 0;
    for (; !shallow && row + TILE_ROWS <= product->count; row += TILE_ROWS)
        tile(&panel, row, TILE_ROWS, vectors);
    for (; row + TILE_ROWS / 2 <= product->count; row += TILE_ROWS / 2)
        tile(&panel, row, TILE_ROWS / 2, vectors);
    for (; row < product->count; row++)
        tile(&panel, row, 1, vectors);
}

TARGET static void multiply(const struct cpu_product *product)
{
    if (product->width > 2 * LANES)
        tiles(product, 3);
    else if (product->width > LANES)
        tiles(product, 2);
    else
        tiles(product, 1);
}

/* Puts the four taps of each of 64 elements side by side. A tap that is not there repeats the
 * first, and has a weight that cancels it. */
TARGET CPU_INLINE void interleave(const void *const *taps, size_t count, size_t at, __m512i *fours)
{
    __m512i bytes[GROUP];
    CPU_UNROLL
    for (size_t i = 0; i < GROUP; i++)
        bytes[i] = load((const uint8_t *)taps[i < count ? i : 0] + at);
    __m512i low[] = {_mm512_unpacklo_epi8(bytes[0], bytes[1]),
                     _mm512_unpacklo_epi8(bytes[2], bytes[3])};
    __m512i high[] = {_mm512_unpackhi_epi8(bytes[0], bytes[1]),
                      _mm512_unpackhi_epi8(bytes[2], bytes[3])};
    fours[0] = _mm512_unpacklo_epi16(low[0], low[1]);
    fours[1] = _mm512_unpackhi_epi16(low[0], low[1]);
    fours[2] = _mm512_unpacklo_epi16(high[0], high[1]);
    fours[3] = _mm512_unpackhi_epi16(high[0], high[1]);
}

TARGET CPU_INLINE void depthwise_block(const struct cpu_depthwise *filter, const void *const *taps,
                                       size_t tap_count, size_t first, uint8_t *output,
                                       bool rectifies, bool has_offset)
{
    size_t groups = (tap_count + GROUP - 1) / GROUP;
    const __m512i *weights = (const __m512i *)filter->weights + first / LANES * groups;
    const __m512i *biases = (const __m512i *)(filter->channels.biases + first);
    const __m512i offset = _mm512_set1_epi8((char)filter->weight_offset);
    struct packer packer = packer_of(&filter->channels.range, rectifies);
    struct scaler scalers[4];
    CPU_UNROLL
    for (size_t v = 0; v < 4; v++)
        scalers[v] = scaler_at(&filter->channels, first + v * LANES, rectifies);

    for (size_t at = first; at < filter->length; at += filter->span) {
        __m512i sums[] = {biases[0], biases[1], biases[2], biases[3]};
        __m512i excess[4] = {0};
#pragma GCC unroll 3
        for (size_t g = 0; g < groups; g++) {
            __m512i fours[4];
            interleave(taps + g * GROUP, tap_count - g * GROUP, at, fours);
            CPU_UNROLL
            for (size_t v = 0; v < 4; v++) {
                sums[v] = dot(sums[v], fours[v], weights[4 * g + v]);
                if (has_offset)
                    excess[v] = dot(excess[v], fours[v], offset);
            }
        }
        CPU_UNROLL
        for (size_t v = 0; v < 4; v++)
            sums[v] = scale(_mm512_sub_epi32(sums[v], excess[v]), &scalers[v], rectifies);
        __mmask64 mask = first_bytes(TG_MIN(filter->span - first, filter->length - at));
        _mm512_mask_storeu_epi8(output + at, mask, pack(sums, &packer, rectifies));
    }
}

TARGET static void depthwise(const struct cpu_depthwise *shared, const void *const *taps,
                             uint8_t *restrict output)
{
    const struct cpu_depthwise filter = *shared;
    bool usual = filter.taps == 9 && filter.channels.rectifies;
    for (size_t first = 0; first < filter.span; first += BYTES) {
        if (usual && filter.weight_offset == 0)
            depthwise_block(&filter, taps, 9, first, output, true, false);
        else if (usual)
            depthwise_block(&filter, taps, 9, first, output, true, true);
        else
            depthwise_block(&filter, taps, filter.taps, first, output, false,
                            filter.weight_offset != 0);
    }
}

TARGET CPU_INLINE __m512i centre(const uint8_t *bytes, int zero_point)
{
    __m512i values = _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes));
    return _mm512_sub_epi32(values, _mm512_set1_epi32(zero_point));
}

TARGET static void pair(const struct cpu_pair *pair, const uint8_t *a, const uint8_t *b,
                        uint8_t *restrict output, size_t count)
{
    struct scaler inputs[] = {scaler_for_all(pair->inputs[0]), scaler_for_all(pair->inputs[1])};
    struct scaler result = scaler_for_all(pair->result);
    struct packer packer = packer_of(&pair->range, false);
    for (size_t at = 0; at < count; at += BYTES) {
        __m512i values[4];
        for (size_t v = 0; v < 4; v++) {
            __m512i x = centre(a + at + v * LANES, pair->zero_points[0]);
            __m512i y = centre(b + at + v * LANES, pair->zero_points[1]);
            if (pair->multiplies)
                x = _mm512_mullo_epi32(x, y);
            else
                x = _mm512_add_epi32(
                    scale(_mm512_slli_epi32(x, INFER_ADD_SHIFT), &inputs[0], false),
                    scale(_mm512_slli_epi32(y, INFER_ADD_SHIFT), &inputs[1], false));
            values[v] = scale(x, &result, false);
        }
        _mm512_mask_storeu_epi8(output + at, first_bytes(count - at),
                                in_order(pack(values, &packer, false)));
    }
}

/* A shuffle looks up 16 entries, so each sixteenth of the table serves the bytes that fall in it.
 */
TARGET static void lookup(const uint8_t *table, const uint8_t *input, uint8_t *restrict output,
                          size_t count)
{
    for (size_t at = 0; at < count; at += BYTES) {
        __m512i bytes = load(input + at);
        __m512i within = _mm512_and_si512(bytes, _mm512_set1_epi8(15));
        __m512i found = _mm512_setzero_si512();
        CPU_UNROLL
        for (int start = 0; start < 256; start += 16) {
            __m512i part =
                _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)(table + start)));
            __mmask64 reached = _mm512_cmpge_epu8_mask(bytes, _mm512_set1_epi8((char)start));
            found = _mm512_mask_shuffle_epi8(found, reached, part, within);
        }
        _mm512_mask_storeu_epi8(output + at, first_bytes(count - at), found);
    }
}

const struct cpu_kernels cpu_avx512_kernels = {
    .name = "avx512-vnni",
    .usable = usable,
    .lanes = LANES,
    .group = GROUP,
    .panel_vectors = PANEL_VECTORS,
    .block_vectors = 4,
    .sum_rows = sum_rows,
    .multiply = multiply,
    .depthwise = depthwise,
    .pair = pair,
    .lookup = lookup,
};

#endif
