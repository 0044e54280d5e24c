/* conv.cuh - convolutions and fully connected layers, as products of matrices on the tensor cores.
 *
 * A warp makes a tile of 32 pixels by 32 channels. Lane 4 * g + t holds the pixels g, g + 8, g + 16
 * and g + 24. An mma does not care in what order the depth or the channels come, so filters.c packs
 * the weights in the order that lets the lane read one span of each pixel's depth, and write the
 * channels 8 * t to 8 * t + 7. Four lanes thus cover whole sectors of memory, and nothing passes
 * through shared memory: the warps of a block work on the same pixels, and share them in the cache.
 *
 * One more mma, against a constant, gives the weights' offset times the sum of each pixel's inputs.
 */
#pragma once

#include "agents/infer/cuda/common.cuh"

enum {
    LANE_PIXELS = 4,
    LANE_PAIRS = 4, /* of channels; each is a column of mma */
};

/* For 16 pixels by 8 channels. `upper` and `lower` are two pixels' inputs and sums. */
DEVICE void mma(u32x2 &upper_sums, u32x2 &lower_sums, u32x2 upper, u32x2 lower, u32x2 weights)
{
    uint32_t d[] = {upper_sums.x, upper_sums.y, lower_sums.x, lower_sums.y};
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
                 : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(weights.x),
                   "r"(weights.y));
#else
    UNROLL
    for (int i = 0; i < 4; i++)
        asm volatile(
            "mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+r"(d[i % 2 * 2]), "+r"(d[i % 2 * 2 + 1])
            : "r"((i % 2 ? lower : upper)[i / 2]), "r"(weights[i / 2]));
#endif
    upper_sums = {d[0], d[1]};
    lower_sums = {d[2], d[3]};
}

/* A lane's part of one step along the depth: 8 bytes in each slice. */
template <int Slices> struct inputs {
    u32x2 bytes[LANE_PIXELS][Slices];
};

template <int Slices> struct weights {
    u32x4 bytes[Slices][LANE_PAIRS / 2];
};

struct sums {
    u32x2 products[LANE_PIXELS][LANE_PAIRS];
    u32x2 offsets[LANE_PIXELS];
};

struct results {
    u32x2 bytes[LANE_PIXELS];
};

struct lane {
    uint32_t pixel; /* its first, within a tile */
    uint32_t quarter;
    uint32_t tile; /* the first of its warp */
    uint32_t strip;
    uint32_t group;
    uint32_t channel; /* its first, within the group */
};

DEVICE lane lane_of(const cuda_conv &conv)
{
    lane self;
    self.pixel = thread_in_block() % WARP / 4;
    self.quarter = thread_in_block() % 4;
    self.tile = block_index() * (CUDA_BLOCK / WARP) + thread_in_block() / WARP;
    self.strip = split(self.tile, conv.strips);
    self.group = self.strip;
    self.channel = split(self.group, conv.group_strips) * CUDA_TILE + self.quarter * 8;
    return self;
}

DEVICE uint32_t pixel_of(const lane &self, uint32_t tile, int index)
{
    return tile * CUDA_TILE + index * 8 + self.pixel;
}

/* `Piece` bytes, at that place of a span. */
template <int Piece, int Slices>
DEVICE void load_piece(u32x2 (&span)[Slices], int place, bool exists, uint64_t address,
                       uint32_t padding)
{
    if constexpr (Piece == 16) {
        u32x4 words = exists ? load128(address) : (u32x4)padding;
        span[0] = words.xy;
        span[1] = words.zw;
    } else if constexpr (Piece == 8) {
        span[place / 8] = exists ? load64(address) : (u32x2)padding;
    } else {
        uint32_t byte = load8_if(exists, address, padding);
        uint32_t word = span[place / 8][place / 4 % 2];
        span[place / 8][place / 4 % 2] = __nvvm_prmt(word, byte, 0x4321);
    }
}

/* The readers take the last pixel in place of those beyond it, whose results are dropped. */

template <int Slices> struct dense_reader {
    uint32_t starts[LANE_PIXELS];

    METHOD dense_reader(const cuda_conv &conv, const lane &self, uint32_t tile)
    {
        UNROLL
        for (int i = 0; i < LANE_PIXELS; i++)
            starts[i] = min(pixel_of(self, tile, i), conv.io.count - 1) * conv.depth;
    }

    METHOD inputs<Slices> read(const cuda_conv &conv, const lane &self, uint32_t step) const
    {
        inputs<Slices> in;
        uint32_t at = (4 * step + self.quarter) * 8 * Slices;
        UNROLL
        for (int i = 0; i < LANE_PIXELS; i++)
            load_piece<8 * Slices>(in.bytes[i], 0, at < conv.depth,
                                   conv.io.input + (starts[i] + at), 0);
        return in;
    }
};

template <int Slices, int Piece> struct window_reader {
    corner corners[LANE_PIXELS];

    METHOD window_reader(const cuda_conv &conv, const lane &self, uint32_t tile)
    {
        UNROLL
        for (int i = 0; i < LANE_PIXELS; i++) {
            corners[i] = corner_of(conv.window, min(pixel_of(self, tile, i), conv.io.count - 1));
            corners[i].offset += self.group * conv.group_inputs;
        }
    }

    METHOD inputs<Slices> read(const cuda_conv &conv, const lane &self, uint32_t step) const
    {
        const int pieces = 8 * Slices / Piece;
        inputs<Slices> in = {};
        uint64_t taps =
            conv.io.constants + conv.taps + (4 * step + self.quarter) * pieces * sizeof(cuda_tap);
        UNROLL
        for (int piece = 0; piece < pieces; piece++) {
            u32x4 words = load128(taps + piece * sizeof(cuda_tap));
            cuda_tap tap = {words.x, words.y, words.z, words.w};
            UNROLL
            for (int i = 0; i < LANE_PIXELS; i++)
                load_piece<Piece>(in.bytes[i], piece * Piece,
                                  is_inside(conv.window, corners[i], tap.row, tap.column),
                                  conv.io.input + (corners[i].offset + tap.offset), tap.padding);
        }
        return in;
    }
};

template <int Slices>
DEVICE weights<Slices> read_weights(const cuda_conv &conv, const lane &self, uint32_t step)
{
    const uint64_t step_bytes = Slices * CUDA_SLICE * CUDA_TILE;
    uint64_t at = conv.io.constants + conv.filter.weights +
                  (self.strip * conv.steps + step) * step_bytes + thread_in_block() % WARP * 16;
    weights<Slices> result;
    UNROLL
    for (int i = 0; i < 2 * Slices; i++)
        result.bytes[i / 2][i % 2] = load128(at + i * WARP * 16);
    return result;
}

template <int Slices>
DEVICE void accumulate(const cuda_conv &conv, sums &to, const inputs<Slices> &in,
                       const weights<Slices> &by)
{
    UNROLL
    for (int slice = 0; slice < Slices; slice++) {
        UNROLL
        for (int i = 0; i < LANE_PIXELS; i += 2) {
            u32x2 upper = in.bytes[i][slice];
            u32x2 lower = in.bytes[i + 1][slice];
            UNROLL
            for (int pair = 0; pair < LANE_PAIRS; pair++) {
                u32x4 two = by.bytes[slice][pair / 2];
                mma(to.products[i][pair], to.products[i + 1][pair], upper, lower,
                    pair % 2 ? two.zw : two.xy);
            }
            mma(to.offsets[i], to.offsets[i + 1], upper, lower, (u32x2)conv.filter.weight_offset);
        }
    }
}

DEVICE void read_channels(const cuda_conv &conv, const lane &self, cuda_channel (&channels)[2][4])
{
    UNROLL
    for (int c = 0; c < 8; c++)
        channels[c / 4][c % 4] =
            load_channel(conv.io, conv.filter, self.strip * CUDA_TILE + c * 4 + self.quarter);
}

DEVICE void write_ragged(uint64_t address, u32x2 bytes, uint32_t count)
{
    uint64_t rest = (uint64_t)bytes.y << 32 | bytes.x;
#pragma nounroll
    for (uint32_t c = 0; c < min(count, 8U); c++, rest >>= 8)
        store(address + c, (uint8_t)rest);
}

template <cuda_rounding Rounding>
DEVICE results requantize_tile(const cuda_conv &conv, const sums &from,
                               const cuda_channel (&channels)[2][4])
{
    results out;
    UNROLL
    for (int i = 0; i < 2 * LANE_PIXELS; i++) {
        int pixel = i / 2;
        int half = i % 2;
        u32x4 totals;
        totals.xy = from.products[pixel][2 * half];
        totals.zw = from.products[pixel][2 * half + 1];
        totals += biases_of(channels[half]) - from.offsets[pixel].x;
        out.bytes[pixel][half] =
            requantize_word<Rounding>(totals, channels[half], conv.filter.range);
    }
    return out;
}

template <bool MayAdd>
DEVICE void write_tile(const cuda_conv &conv, const lane &self, uint32_t tile, const results &out)
{
    UNROLL
    for (int i = 0; i < LANE_PIXELS; i++) {
        uint32_t pixel = pixel_of(self, tile, i);
        if (pixel >= conv.io.count || self.channel >= conv.group_outputs)
            continue;
        uint32_t at =
            pixel * conv.window.output_channels + self.group * conv.group_outputs + self.channel;
        u32x2 bytes = out.bytes[i];
        if (MayAdd && conv.io.other) {
            u32x2 other = load64(conv.io.other + at);
            bytes = {add_words(bytes.x, other.x, conv.residual),
                     add_words(bytes.y, other.y, conv.residual)};
        }
        if (conv.group_outputs % 8 == 0)
            store(conv.io.output + at, bytes);
        else
            write_ragged(conv.io.output + at, bytes, conv.group_outputs - self.channel);
    }
}

/* Nearly all its work is requantising, so a warp keeps its weights and multipliers in registers
 * for many tiles. Both kinds ask for their next inputs before they work on those at hand. */
template <typename Reader, cuda_rounding Rounding>
DEVICE void convolve_shallow(const cuda_conv &conv)
{
    lane self = lane_of(conv);
    if (self.tile >= conv.io.groups)
        return;
    weights<1> by = read_weights<1>(conv, self, 0);
    cuda_channel channels[2][4];
    read_channels(conv, self, channels);
    inputs<1> next = Reader(conv, self, self.tile).read(conv, self, 0);
#pragma nounroll
    for (uint32_t tile = self.tile; tile * CUDA_TILE < conv.io.count; tile += conv.io.groups) {
        inputs<1> in = next;
        next = Reader(conv, self, tile + conv.io.groups).read(conv, self, 0);
        sums total = {};
        accumulate(conv, total, in, by);
        write_tile<false>(conv, self, tile, requantize_tile<Rounding>(conv, total, channels));
    }
}

template <typename Reader> DEVICE void convolve_deep(const cuda_conv &conv)
{
    lane self = lane_of(conv);
    if (self.tile >= conv.io.groups)
        return;
    Reader reader(conv, self, self.tile);
    sums total = {};
    inputs<2> in = reader.read(conv, self, 0);
    weights<2> by = read_weights<2>(conv, self, 0);
#pragma nounroll
    for (uint32_t step = 1; step < conv.steps; step++) {
        inputs<2> next_in = reader.read(conv, self, step);
        weights<2> next_by = read_weights<2>(conv, self, step);
        accumulate(conv, total, in, by);
        in = next_in;
        by = next_by;
    }
    cuda_channel channels[2][4];
    read_channels(conv, self, channels);
    accumulate(conv, total, in, by);
    results out = WITH_ROUNDING(conv.filter, requantize_tile, conv, total, channels);
    write_tile<true>(conv, self, self.tile, out);
}

template <cuda_rounding Rounding> DEVICE void shallow_dense(const cuda_conv &conv)
{
    convolve_shallow<dense_reader<1>, Rounding>(conv);
}

template <cuda_rounding Rounding> DEVICE void shallow_by_1(const cuda_conv &conv)
{
    convolve_shallow<window_reader<1, 1>, Rounding>(conv);
}

KERNEL(CUDA_BLOCK, 4) conv_shallow_dense(const cuda_conv conv)
{
    WITH_ROUNDING(conv.filter, shallow_dense, conv);
}

KERNEL(CUDA_BLOCK, 2) conv_shallow_by_1(const cuda_conv conv)
{
    WITH_ROUNDING(conv.filter, shallow_by_1, conv);
}

KERNEL(CUDA_BLOCK, 4) conv_deep_dense(const cuda_conv conv)
{
    convolve_deep<dense_reader<2>>(conv);
}

KERNEL(CUDA_BLOCK, 3) conv_deep_by_16(const cuda_conv conv)
{
    convolve_deep<window_reader<2, 16>>(conv);
}

KERNEL(CUDA_BLOCK, 3) conv_deep_by_8(const cuda_conv conv)
{
    convolve_deep<window_reader<2, 8>>(conv);
}

KERNEL(CUDA_BLOCK, 2) conv_deep_by_1(const cuda_conv conv)
{
    convolve_deep<window_reader<2, 1>>(conv);
}
