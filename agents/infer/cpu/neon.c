/* The kernels for NEON without dot products, as on a Cortex-A53. Operands are widened for smlal,
 * which adds one product to each of 4 sums. */
#include "agents/infer/cpu/kernels.h"

#ifdef CPU_HAS_NEON

#include <arm_neon.h>
#include <string.h>
#include <sys/auxv.h>

#include "agents/infer/graph.h"
#include "common/macros.h"

/* Sums take half of the registers, of which 32-bit Arm has 16 and 64-bit Arm 32. */
#ifdef __aarch64__
#define TARGET
#define PANEL_VECTORS 2
#else
#define TARGET __attribute__((target("fpu=neon")))
#define PANEL_VECTORS 1
#endif

enum {
    LANES = 8, /* a vector is two registers of sums, since one register holds its weights */
    TILE_ROWS = 4,
};

static bool usable(void)
{
#ifdef __aarch64__
    return true;
#else
    return getauxval(AT_HWCAP) & HWCAP_ARM_NEON;
#endif
}

struct vector {
    int32x4_t low;
    int32x4_t high;
};

TARGET CPU_INLINE struct vector load(const int32_t *from)
{
    return (struct vector){vld1q_s32(from), vld1q_s32(from + 4)};
}

struct scaler {
    int32x4_t mantissas;
    int32x4_t left;
    int32x4_t right; /* as a negative shift to the left */
};

TARGET CPU_INLINE struct scaler scaler_of(int32x4_t mantissas, int32x4_t exponents)
{
    const int32x4_t zero = vdupq_n_s32(0);
    return (struct scaler){mantissas, vmaxq_s32(exponents, zero), vminq_s32(exponents, zero)};
}

TARGET CPU_INLINE struct scaler scaler_at(const struct cpu_channels *channels, size_t first)
{
    return scaler_of(vld1q_s32(channels->mantissas + first),
                     vld1q_s32(channels->exponents + first));
}

TARGET CPU_INLINE struct scaler scaler_for_all(struct infer_multiplier by)
{
    return scaler_of(vdupq_n_s32(by.mantissa), vdupq_n_s32(by.exponent));
}

/* infer_scale(). The rounding shift takes ties upwards, so a negative number that it will shift is
 * first lowered by one. If it rectifies, a negative result may be one too high. */
TARGET CPU_INLINE int32x4_t scale(int32x4_t x, const struct scaler *by, bool rectifies)
{
    if (rectifies)
        return vrshlq_s32(vqrdmulhq_s32(x, by->mantissas), by->right);
    int32x4_t high = vqrdmulhq_s32(vshlq_s32(x, by->left), by->mantissas);
    return vrshlq_s32(vsraq_n_s32(high, vandq_s32(high, by->right), 31), by->right);
}

struct finisher {
    struct scaler scalers[2];
    int16x8_t zero_point;
    uint8x8_t low;
    uint8x8_t high;
};

TARGET CPU_INLINE struct finisher finisher_of(struct scaler low, struct scaler high,
                                              const struct cpu_range *range)
{
    return (struct finisher){{low, high},
                             vdupq_n_s16((int16_t)range->zero_point),
                             vdup_n_u8((uint8_t)range->low),
                             vdup_n_u8((uint8_t)range->high)};
}

TARGET CPU_INLINE struct finisher finisher_at(const struct cpu_channels *channels, size_t first)
{
    return finisher_of(scaler_at(channels, first), scaler_at(channels, first + 4),
                       &channels->range);
}

/* Stores up to `width` bytes. */
TARGET CPU_INLINE void finish_vector(struct vector sums, const struct finisher *finisher,
                                     bool rectifies, uint8_t *output, size_t width)
{
    int16x8_t values = vcombine_s16(vqmovn_s32(scale(sums.low, &finisher->scalers[0], rectifies)),
                                    vqmovn_s32(scale(sums.high, &finisher->scalers[1], rectifies)));
    uint8x8_t bytes = vqmovun_s16(vqaddq_s16(values, finisher->zero_point));
    bytes = vmin_u8(vmax_u8(bytes, finisher->low), finisher->high);
    if (__builtin_expect(width >= LANES, true)) {
        vst1_u8(output, bytes);
    } else {
        uint8_t all[LANES];
        vst1_u8(all, bytes);
        memcpy(output, all, width);
    }
}

TARGET CPU_INLINE int16x8_t load_wide(const uint8_t *bytes)
{
    return vreinterpretq_s16_u16(vmovl_u8(vld1_u8(bytes)));
}

TARGET static void widen(int16_t *to, const uint8_t *from, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        vst1q_s16(to + i, load_wide(from + i));
}

/* Adds the products of each row's value number `k`, which must be a literal. */
#define ADD_PRODUCTS(k)                                                                        \
    CPU_EACH_SUM (v, r, vectors, rows) {                                                       \
        int16x8_t eight = vld1q_s16(weights + (vectors * (k) + v) * LANES);                    \
        sums[r][v].low = vmlal_lane_s16(sums[r][v].low, vget_low_s16(eight), values[r], k);    \
        sums[r][v].high = vmlal_lane_s16(sums[r][v].high, vget_high_s16(eight), values[r], k); \
    }

TARGET CPU_INLINE void tile(const struct cpu_product *product, const struct finisher *finishers,
                            size_t first, size_t rows, size_t vectors)
{
    struct vector sums[TILE_ROWS][PANEL_VECTORS];
    CPU_EACH_SUM (r, v, rows, vectors)
        sums[r][v] = load(product->channels.biases + v * LANES);

    const int16_t *at = (const int16_t *)product->rows + first * product->depth;
    const int16_t *end = at + product->depth;
    const int16_t *weights = product->weights;
    do {
        int16x4_t values[TILE_ROWS];
        CPU_UNROLL
        for (size_t r = 0; r < rows; r++)
            values[r] = vld1_s16(at + r * product->depth);
        ADD_PRODUCTS(0)
        ADD_PRODUCTS(1)
        ADD_PRODUCTS(2)
        ADD_PRODUCTS(3)
        weights += CPU_DEPTH_UNIT * vectors * LANES;
        at += CPU_DEPTH_UNIT;
    } while (at < end);

    CPU_EACH_SUM (v, r, vectors, rows)
        finish_vector(sums[r][v], &finishers[v], product->channels.rectifies,
                      product->output + (first + r) * product->output_stride + v * LANES,
                      product->width - v * LANES);
}

TARGET CPU_INLINE void tiles(struct cpu_product product, size_t vectors)
{
    struct finisher finishers[PANEL_VECTORS];
    for (size_t v = 0; v < vectors; v++)
        finishers[v] = finisher_at(&product.channels, v * LANES);
    size_t row = 0;
    for (; row + TILE_ROWS <= product.count; row += TILE_ROWS)
        tile(&product, finishers, row, TILE_ROWS, vectors);
    for (; row < product.count; row++)
        tile(&product, finishers, row, 1, vectors);
}

TARGET static void multiply(const struct cpu_product *product)
{
    if (product->width > LANES)
        tiles(*product, PANEL_VECTORS);
    else
        tiles(*product, 1);
}

TARGET CPU_INLINE void depthwise_block(const struct cpu_depthwise *filter, const void *const *taps,
                                       size_t tap_count, size_t first, uint8_t *output,
                                       bool rectifies)
{
    const int16_t *weights = (const int16_t *)filter->weights + first * tap_count;
    struct vector biases = load(filter->channels.biases + first);
    struct finisher finisher = finisher_at(&filter->channels, first);
    for (size_t at = first; at < filter->length; at += filter->span) {
        struct vector sums = biases;
#pragma GCC unroll 9
        for (size_t tap = 0; tap < tap_count; tap++) {
            int16x8_t values = vld1q_s16((const int16_t *)taps[tap] + at);
            int16x8_t eight = vld1q_s16(weights + tap * LANES);
            sums.low = vmlal_s16(sums.low, vget_low_s16(values), vget_low_s16(eight));
            sums.high = vmlal_s16(sums.high, vget_high_s16(values), vget_high_s16(eight));
        }
        finish_vector(sums, &finisher, rectifies, output + at,
                      TG_MIN(filter->span - first, filter->length - at));
    }
}

TARGET static void depthwise(const struct cpu_depthwise *shared, const void *const *taps,
                             uint8_t *restrict output)
{
    const struct cpu_depthwise filter = *shared;
    for (size_t first = 0; first < filter.span; first += LANES) {
        if (filter.taps == 9 && filter.channels.rectifies)
            depthwise_block(&filter, taps, 9, first, output, true);
        else
            depthwise_block(&filter, taps, filter.taps, first, output, false);
    }
}

TARGET CPU_INLINE int32x4_t combine(const struct cpu_pair *pair, const struct scaler *inputs,
                                    int16x4_t x, int16x4_t y)
{
    if (pair->multiplies)
        return vmull_s16(x, y);
    return vaddq_s32(scale(vshlq_n_s32(vmovl_s16(x), INFER_ADD_SHIFT), &inputs[0], false),
                     scale(vshlq_n_s32(vmovl_s16(y), INFER_ADD_SHIFT), &inputs[1], false));
}

TARGET static void pair(const struct cpu_pair *pair, const uint8_t *a, const uint8_t *b,
                        uint8_t *restrict output, size_t count)
{
    struct scaler inputs[] = {scaler_for_all(pair->inputs[0]), scaler_for_all(pair->inputs[1])};
    struct scaler result = scaler_for_all(pair->result);
    struct finisher finisher = finisher_of(result, result, &pair->range);
    for (size_t at = 0; at < count; at += LANES) {
        int16x8_t x = vsubq_s16(load_wide(a + at), vdupq_n_s16((int16_t)pair->zero_points[0]));
        int16x8_t y = vsubq_s16(load_wide(b + at), vdupq_n_s16((int16_t)pair->zero_points[1]));
        struct vector values = {combine(pair, inputs, vget_low_s16(x), vget_low_s16(y)),
                                combine(pair, inputs, vget_high_s16(x), vget_high_s16(y))};
        finish_vector(values, &finisher, false, output + at, count - at);
    }
}

/* tbx looks up 64 entries, and leaves alone the bytes whose index is outside them. */
static void lookup(const uint8_t *table, const uint8_t *input, uint8_t *restrict output,
                   size_t count)
{
    size_t at = 0;
#ifdef __aarch64__
    for (; at + 16 <= count; at += 16) {
        uint8x16_t bytes = vld1q_u8(input + at);
        uint8x16_t found = bytes;
        CPU_UNROLL
        for (int start = 0; start < 256; start += 64)
            found = vqtbx4q_u8(found, vld1q_u8_x4(table + start),
                               vsubq_u8(bytes, vdupq_n_u8((uint8_t)start)));
        vst1q_u8(output + at, found);
    }
#endif
    cpu_portable_lookup(table, input + at, output + at, count - at);
}

const struct cpu_kernels cpu_neon_kernels = {
    .name = "neon",
    .usable = usable,
    .lanes = LANES,
    .group = 1,
    .panel_vectors = PANEL_VECTORS,
    .block_vectors = 1,
    .widen = widen,
    .multiply = multiply,
    .depthwise = depthwise,
    .pair = pair,
    .lookup = lookup,
};

#endif
