/* x86.h - the arithmetic that is the same for AVX2 and AVX-512 but for the width of a vector.
 *
 * The file that includes it first defines TARGET, the type `vector`, LANES, PANEL_VECTORS, and
 * SIMD(name) for the intrinsic of that width. It then gives the functions declared below. */
#pragma once

#include "agents/infer/cpu/kernels.h"
#include "agents/infer/graph.h"

TARGET CPU_INLINE vector load(const void *from);
TARGET CPU_INLINE vector load_widened(const uint8_t *bytes); /* one to each lane */
TARGET CPU_INLINE vector repeat_64(int64_t value);
TARGET CPU_INLINE vector blend_lanes(vector even, vector odd);
TARGET CPU_INLINE vector upper_halves(vector even, vector odd); /* of each 64 bits, in turns */
TARGET CPU_INLINE vector with_sign(vector size, vector signs);
TARGET CPU_INLINE vector in_order(vector bytes); /* puts what pack() took one after another */
TARGET CPU_INLINE void store_vector(uint8_t *output, vector bytes, size_t most);

/* Multipliers, made ready. Products have 64 bits, so even and odd lanes are multiplied apart. */
struct scaler {
    vector mantissas[2];
    vector nudges[2]; /* if it rectifies: both roundings' halves, for the even and odd products */
    vector left;
    vector half;
    vector right;
};

TARGET CPU_INLINE vector odd_lanes(vector x)
{
    return SIMD(shuffle_epi32)(x, _MM_SHUFFLE(3, 3, 1, 1));
}

TARGET CPU_INLINE struct scaler scaler_of(vector mantissas, vector exponents, bool rectifies)
{
    struct scaler scaler = {.mantissas = {mantissas, odd_lanes(mantissas)}};
    scaler.left = SIMD(max_epi32)(exponents, SIMD(set1_epi32)(0));
    scaler.right = SIMD(sub_epi32)(scaler.left, exponents);
    scaler.half = SIMD(srli_epi32)(SIMD(sllv_epi32)(SIMD(set1_epi32)(1), scaler.right), 1);
    if (rectifies) {
        const vector first_half = repeat_64(1 << 30);
        scaler.right = SIMD(sub_epi32)(SIMD(set1_epi32)(-1), exponents);
        vector halves = SIMD(sllv_epi32)(SIMD(set1_epi32)(2), scaler.right);
        scaler.nudges[0] = SIMD(add_epi64)(SIMD(mul_epu32)(halves, first_half), first_half);
        scaler.nudges[1] =
            SIMD(add_epi64)(SIMD(mul_epu32)(odd_lanes(halves), first_half), first_half);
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
    return scaler_of(SIMD(set1_epi32)(by.mantissa), SIMD(set1_epi32)(by.exponent), false);
}

/* infer_scale(). If it rectifies, a negative result may be one too high. */
TARGET CPU_INLINE vector scale(vector x, const struct scaler *by, bool rectifies)
{
    if (!rectifies)
        x = SIMD(sllv_epi32)(x, by->left);
    vector even = SIMD(mul_epi32)(x, by->mantissas[0]);
    vector odd = SIMD(mul_epi32)(odd_lanes(x), by->mantissas[1]);
    if (rectifies) {
        even = SIMD(add_epi64)(even, by->nudges[0]);
        odd = SIMD(add_epi64)(odd, by->nudges[1]);
        return SIMD(srav_epi32)(upper_halves(even, odd), by->right);
    }
    const vector first_half = repeat_64(1 << 30);
    even = SIMD(srli_epi64)(SIMD(add_epi64)(even, first_half), 31);
    odd = SIMD(add_epi64)(odd, first_half);
    vector high = blend_lanes(even, SIMD(add_epi64)(odd, odd));
    vector size = SIMD(srlv_epi32)(SIMD(add_epi32)(SIMD(abs_epi32)(high), by->half), by->right);
    return with_sign(size, high);
}

struct packer {
    vector zero_point; /* in bytes if it rectifies, and otherwise in 16 bits */
    vector low;
    vector high;
};

TARGET CPU_INLINE struct packer packer_of(const struct cpu_range *range, bool rectifies)
{
    return (struct packer){SIMD(set1_epi16)((short)(range->zero_point * (rectifies ? 0x101 : 1))),
                           SIMD(set1_epi8)((char)range->low), SIMD(set1_epi8)((char)range->high)};
}

/* Within each 128 bits, the four vectors take turns. */
TARGET CPU_INLINE vector pack(const vector *values, const struct packer *packer, bool rectifies)
{
    vector a = SIMD(packs_epi32)(values[0], values[1]);
    vector b = SIMD(packs_epi32)(values[2], values[3]);
    if (rectifies)
        return SIMD(min_epu8)(SIMD(adds_epu8)(SIMD(packus_epi16)(a, b), packer->zero_point),
                              packer->high);
    a = SIMD(adds_epi16)(a, packer->zero_point);
    b = SIMD(adds_epi16)(b, packer->zero_point);
    return SIMD(min_epu8)(SIMD(max_epu8)(SIMD(packus_epi16)(a, b), packer->low), packer->high);
}

/* A product, with what all its tiles share. */
struct panel {
    struct cpu_product product;
    struct scaler scalers[PANEL_VECTORS];
    struct packer packer;
    uintptr_t ahead; /* how far the next panel has been prefetched */
};

TARGET CPU_INLINE void panel_init(struct panel *panel, const struct cpu_product *product,
                                  size_t vectors, size_t weight_bytes)
{
    const struct cpu_channels *channels = &product->channels;
    panel->product = *product;
    panel->packer = packer_of(&channels->range, channels->rectifies);
    panel->ahead = (uintptr_t)product->weights + product->depth * vectors * LANES * weight_bytes;
    CPU_UNROLL
    for (size_t v = 0; v < vectors; v++)
        panel->scalers[v] = scaler_at(channels, v * LANES, channels->rectifies);
}

TARGET CPU_INLINE vector centre(const uint8_t *bytes, int zero_point)
{
    vector values = load_widened(bytes);
    return SIMD(sub_epi32)(values, SIMD(set1_epi32)(zero_point));
}

/* The sums or products of a vector's worth of elements, before the last scaling. */
TARGET CPU_INLINE vector combine(const struct cpu_pair *pair, const struct scaler *inputs,
                                 const uint8_t *a, const uint8_t *b)
{
    vector x = centre(a, pair->zero_points[0]);
    vector y = centre(b, pair->zero_points[1]);
    if (pair->multiplies)
        return SIMD(mullo_epi32)(x, y);
    return SIMD(add_epi32)(scale(SIMD(slli_epi32)(x, INFER_ADD_SHIFT), &inputs[0], false),
                           scale(SIMD(slli_epi32)(y, INFER_ADD_SHIFT), &inputs[1], false));
}

TARGET static void pair(const struct cpu_pair *pair, const uint8_t *a, const uint8_t *b,
                        uint8_t *restrict output, size_t count)
{
    struct scaler inputs[] = {scaler_for_all(pair->inputs[0]), scaler_for_all(pair->inputs[1])};
    struct scaler result = scaler_for_all(pair->result);
    struct packer packer = packer_of(&pair->range, false);
    for (size_t at = 0; at < count; at += sizeof(vector)) {
        vector values[4];
        for (size_t v = 0; v < 4; v++) {
            vector both = combine(pair, inputs, a + at + v * LANES, b + at + v * LANES);
            values[v] = scale(both, &result, false);
        }
        store_vector(output + at, in_order(pack(values, &packer, false)), count - at);
    }
}
