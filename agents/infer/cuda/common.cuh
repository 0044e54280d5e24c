/* common.cuh - indices, bytes and requantisation, for every kernel. */
#pragma once

#include "agents/devices/cuda.cuh"

#pragma clang force_cuda_host_device begin
#include "agents/infer/cuda/kernels.h"
#pragma clang force_cuda_host_device end

/* Returns the remainder, and leaves the quotient in `n`. */
DEVICE uint32_t split(uint32_t &n, cuda_divisor by)
{
    uint32_t quotient = (n + __nvvm_mulhi_ui(n, by.magic)) >> by.shift;
    uint32_t rest = n - quotient * by.value;
    n = quotient;
    return rest;
}

/* Where an output pixel's window starts. In the padding, these wrap around. */
struct corner {
    uint32_t row;
    uint32_t column;
    uint32_t offset;
};

DEVICE corner corner_at(const cuda_window &window, uint32_t picture, uint32_t row, uint32_t column)
{
    row = row * window.rows.stride - window.rows.padding;
    column = column * window.columns.stride - window.columns.padding;
    uint32_t pixel = (picture * window.rows.input_size + row) * window.columns.input_size + column;
    return {row, column, pixel * window.input_channels};
}

DEVICE corner corner_of(const cuda_window &window, uint32_t pixel)
{
    uint32_t column = split(pixel, window.columns.output_size);
    uint32_t row = split(pixel, window.rows.output_size);
    return corner_at(window, pixel, row, column);
}

DEVICE bool is_inside(const cuda_window &window, corner from, uint32_t down, uint32_t across)
{
    return from.row + down < window.rows.input_size &&
           from.column + across < window.columns.input_size;
}

DEVICE uint32_t offset_from(const cuda_window &window, corner from, uint32_t down, uint32_t across)
{
    return from.offset + (down * window.columns.input_size + across) * window.input_channels;
}

DEVICE int32_t byte_of(uint32_t word, int index)
{
    return word >> 8 * index & 0xff;
}

/* Limits each to a byte. */
DEVICE uint32_t pack(const int32_t (&values)[4])
{
    uint32_t upper;
    uint32_t word;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(upper) : "r"(values[3]), "r"(values[2]));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;"
        : "=r"(word)
        : "r"(values[1]), "r"(values[0]), "r"(upper));
    return word;
}

/* For kernels whose width is 1 or 4. */
DEVICE uint32_t load_bytes(uint64_t address, uint32_t width)
{
    return width == 4 ? load32(address) : load8(address);
}

DEVICE void store_bytes(uint64_t address, uint32_t width, uint32_t word)
{
    if (width == 4)
        store(address, word);
    else
        store(address, (uint8_t)word);
}

DEVICE int32_t limit(int32_t value, cuda_range range)
{
    return min(max(value, range.low), range.high);
}

/* Limited first, so that adding the zero point cannot overflow. */
DEVICE int32_t shift_into(int32_t centred, cuda_range range)
{
    int32_t zero = range.zero_point;
    return min(max(centred, range.low - zero), range.high - zero) + zero;
}

/* In a loop, clang would widen the factor that stays the same, and then multiply 64 bits by 64. */
DEVICE int64_t multiply_wide(int32_t a, int32_t b)
{
    int64_t product;
    asm("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
    return product;
}

/* infer_scale(), with its second rounding in 32 bits. */
DEVICE int32_t scale(int32_t x, infer_multiplier by)
{
    int left = max(by.exponent, 0);
    int right = left - by.exponent;
    int32_t product = (multiply_wide((uint32_t)x << left, by.mantissa) + (1 << 30)) >> 31;
    uint32_t mask = (1U << right) - 1;
    return (product >> right) + ((product & mask) > mask / 2 + (product < 0));
}

DEVICE cuda_channel load_channel(const cuda_io &io, const cuda_filter &filter, uint32_t index)
{
    u32x4 words = load128(io.constants + filter.channels + index * sizeof(cuda_channel));
    return {(int32_t)words.x, (int32_t)words.y, (int32_t)words.z, (int32_t)words.w};
}

/* With n = shift + 1, infer_scale() adds 2^30 to the product, drops 31 bits, adds 2^(n - 1), less 1
 * if the sum is negative, and drops n more. Dropping bits twice is dropping them once, so all that
 * and the zero point are one addend. What is left for pack() to limit is returned as it is. */
template <cuda_rounding Rounding>
DEVICE int32_t requantize(int32_t sum, cuda_channel channel, cuda_range range)
{
    if (Rounding == CUDA_STEPWISE)
        return shift_into(scale(sum, {channel.mantissa, channel.shift}), range);
    uint32_t lower = channel.shift == 0 ? 3U << 30 : 1U << 30;
    int64_t addend = (int64_t)((uint64_t)(uint32_t)channel.addend << 32 | lower);
    if (Rounding == CUDA_FOLDED)
        addend -= (uint32_t)sum & 1U << 31;
    int32_t value =
        (int32_t)((multiply_wide(sum, channel.mantissa) + addend) >> 32) >> channel.shift;
    return Rounding == CUDA_FOLDED ? limit(value, range) : value;
}

DEVICE u32x4 biases_of(const cuda_channel (&channels)[4])
{
    return {(uint32_t)channels[0].bias, (uint32_t)channels[1].bias, (uint32_t)channels[2].bias,
            (uint32_t)channels[3].bias};
}

/* Four channels of a pixel, whose sums include the biases. */
template <cuda_rounding Rounding>
DEVICE uint32_t requantize_word(u32x4 sums, const cuda_channel (&channels)[4], cuda_range range)
{
    int32_t values[4];
    UNROLL
    for (int c = 0; c < 4; c++)
        values[c] = requantize<Rounding>((int32_t)sums[c], channels[c], range);
    return pack(values);
}

/* Calls the instance of a function template for the filter's way of rounding. */
#define WITH_ROUNDING(filter, function, ...)                                     \
    ((filter).rounding == CUDA_SATURATED ? function<CUDA_SATURATED>(__VA_ARGS__) \
     : (filter).rounding == CUDA_FOLDED  ? function<CUDA_FOLDED>(__VA_ARGS__)    \
                                         : function<CUDA_STEPWISE>(__VA_ARGS__))

DEVICE uint32_t add_words(uint32_t a, uint32_t b, const cuda_sum &sum)
{
    const int32_t one = 1 << CUDA_ADD_SHIFT;
    int32_t values[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        int32_t both = scale((byte_of(a, i) - sum.zero_points[0]) * one, sum.inputs[0]) +
                       scale((byte_of(b, i) - sum.zero_points[1]) * one, sum.inputs[1]);
        values[i] = shift_into(scale(both, sum.result), sum.range);
    }
    return pack(values);
}
