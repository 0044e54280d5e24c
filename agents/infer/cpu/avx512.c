/* The kernels for AVX-512 with VNNI, whose vpdpbusd adds four products of an unsigned and a signed
 * byte to each of 16 sums. */
#include "agents/infer/cpu/kernels.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <string.h>

#include "common/macros.h"

#define TARGET __attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni")))
#define SIMD(name) _mm512_##name

typedef __m512i vector;

enum {
    LANES = 16,
    GROUP = 4,
    BYTES = 64,
    TILE_ROWS = 8, /* with three vectors, 24 of the 32 registers hold sums */
    PANEL_VECTORS = 3,
    SHALLOW_DEPTH = 96,
    ODD_LANES = 0xaaaa,
};

#include "agents/infer/cpu/x86.h"

static bool usable(void)
{
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512vnni");
}

TARGET CPU_INLINE vector load(const void *from)
{
    return _mm512_loadu_si512(from);
}

CPU_INLINE __mmask64 first_bytes(size_t count)
{
    return count < BYTES ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

TARGET CPU_INLINE vector load_widened(const uint8_t *bytes)
{
    return _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes));
}

TARGET CPU_INLINE vector repeat_64(int64_t value)
{
    return _mm512_set1_epi64(value);
}

TARGET CPU_INLINE vector blend_lanes(vector even, vector odd)
{
    return _mm512_mask_blend_epi32(ODD_LANES, even, odd);
}

TARGET CPU_INLINE vector upper_halves(vector even, vector odd)
{
    return _mm512_mask_shuffle_epi32(odd, (__mmask16)~ODD_LANES, even, _MM_PERM_DDBB);
}

TARGET CPU_INLINE vector with_sign(vector size, vector signs)
{
    const vector zero = _mm512_setzero_si512();
    return _mm512_mask_sub_epi32(size, _mm512_cmplt_epi32_mask(signs, zero), zero, size);
}

TARGET CPU_INLINE vector in_order(vector bytes)
{
    const vector order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return _mm512_permutexvar_epi32(order, bytes);
}

TARGET CPU_INLINE void store_vector(uint8_t *output, vector bytes, size_t most)
{
    _mm512_mask_storeu_epi8(output, first_bytes(most), bytes);
}

/* With the intrinsic, gcc 12 copies every sum to another register and back in each turn. */
TARGET CPU_INLINE vector dot(vector sums, vector values, vector weights)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(values), "vm"(weights));
    return sums;
}

TARGET static void sum_rows(const struct cpu_product *product, int factor, int32_t *terms)
{
    size_t depth = product->depth;
    const vector zero = _mm512_setzero_si512();
    const uint8_t *row = product->rows;
    size_t whole = (depth - 1) / BYTES * BYTES;
    __mmask64 rest = first_bytes(depth - whole);
    for (size_t i = 0; i < product->count; i++, row += depth) {
        vector sums = _mm512_sad_epu8(_mm512_maskz_loadu_epi8(rest, row + whole), zero);
        for (size_t k = 0; k < whole; k += BYTES)
            sums = _mm512_add_epi64(sums, _mm512_sad_epu8(load(row + k), zero));
        terms[i] = (int32_t)(_mm512_reduce_add_epi64(sums) * factor);
    }
}

typedef vector tile_sums[TILE_ROWS][PANEL_VECTORS];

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
        vector values[] = {sums[r][0], sums[r][1 % vectors], sums[r][2 % vectors],
                           sums[r][1 % vectors]};
        vector bytes = in_order(pack(values, &panel->packer, rectifies));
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
    const vector *weights = product->weights;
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
    struct panel panel;
    panel_init(&panel, product, vectors, sizeof(int8_t));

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
TARGET CPU_INLINE void interleave(const void *const *taps, size_t count, size_t at, vector *fours)
{
    vector bytes[GROUP];
    CPU_UNROLL
    for (size_t i = 0; i < GROUP; i++)
        bytes[i] = load((const uint8_t *)taps[i < count ? i : 0] + at);
    vector low[] = {_mm512_unpacklo_epi8(bytes[0], bytes[1]),
                    _mm512_unpacklo_epi8(bytes[2], bytes[3])};
    vector high[] = {_mm512_unpackhi_epi8(bytes[0], bytes[1]),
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
    const vector *weights = (const vector *)filter->weights + first / LANES * groups;
    const vector *biases = (const vector *)(filter->channels.biases + first);
    const vector offset = _mm512_set1_epi8((char)filter->weight_offset);
    struct packer packer = packer_of(&filter->channels.range, rectifies);
    struct scaler scalers[4];
    CPU_UNROLL
    for (size_t v = 0; v < 4; v++)
        scalers[v] = scaler_at(&filter->channels, first + v * LANES, rectifies);

    for (size_t at = first; at < filter->length; at += filter->span) {
        vector sums[] = {biases[0], biases[1], biases[2], biases[3]};
        vector excess[4] = {0};
#pragma GCC unroll 3
        for (size_t g = 0; g < groups; g++) {
            vector fours[4];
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

/* A shuffle looks up 16 entries, so each sixteenth of the table serves the bytes in its range. */
TARGET static void lookup(const uint8_t *table, const uint8_t *input, uint8_t *restrict output,
                          size_t count)
{
    for (size_t at = 0; at < count; at += BYTES) {
        vector bytes = load(input + at);
        vector within = _mm512_and_si512(bytes, _mm512_set1_epi8(15));
        vector found = _mm512_setzero_si512();
        CPU_UNROLL
        for (int start = 0; start < 256; start += 16) {
            vector part = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)(table + start)));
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
