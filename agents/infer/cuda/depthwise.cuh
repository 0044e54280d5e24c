/* depthwise.cuh - depthwise convolutions. Neighbouring threads have neighbouring channels, so a
 * warp reads and writes consecutive bytes. */
#pragma once

#include "agents/infer/cuda/common.cuh"

/* Of four unsigned bytes with four signed ones. */
DEVICE uint32_t dot(uint32_t inputs, uint32_t weights, uint32_t sum)
{
    asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(inputs), "r"(weights));
    return sum;
}

/* From four channels of three pixels to three pixels of each channel. The fourth bytes are junk. */
DEVICE u32x4 transpose(const uint32_t (&pixels)[3])
{
    uint32_t first = __nvvm_prmt(pixels[0], pixels[1], 0x5140);
    uint32_t second = __nvvm_prmt(pixels[0], pixels[1], 0x7362);
    return {(uint32_t)__nvvm_prmt(first, pixels[2], 0x410),
            (uint32_t)__nvvm_prmt(first, pixels[2], 0x532),
            (uint32_t)__nvvm_prmt(second, pixels[2], 0x610),
            (uint32_t)__nvvm_prmt(second, pixels[2], 0x732)};
}

/* Channel 4 * item + c is at this place of the table, so that a warp reads it in order. */
DEVICE void read_channels(const cuda_depthwise &args, uint32_t item, cuda_channel (&channels)[4])
{
    UNROLL
    for (int c = 0; c < 4; c++)
        channels[c] = load_channel(args.io, args.filter, c * args.pixel_items.value + item);
}

template <cuda_rounding Rounding, int Band>
DEVICE void write_band(uint64_t output, uint32_t step, uint32_t rows, const u32x4 (&sums)[Band],
                       const cuda_channel (&channels)[4], cuda_range range)
{
    UNROLL
    for (uint32_t row = 0; row < Band; row++)
        if (row < rows)
            store(output + (uint64_t)step * row,
                  requantize_word<Rounding>(sums[row], channels, range));
}

/* A thread makes four channels of a band of one column. Each input row is read and transposed once,
 * and a row of a window is then one dp4a. The weights are [row][channel][4 bytes]. */
template <int Stride, int Band> DEVICE void convolve_3x3(const cuda_depthwise &args)
{
    const int input_rows = (Band - 1) * Stride + 3;
    const cuda_window &window = args.window;
    uint32_t picture = thread_index();
    if (picture >= args.io.count)
        return;
    uint32_t item = split(picture, args.pixel_items);
    uint32_t column = split(picture, window.columns.output_size);
    uint32_t top = split(picture, window.rows.output_size) * Band;
    corner from = corner_at(window, picture, top, column);
    uint64_t input = args.io.input + (int32_t)(from.offset + 4 * item);
    uint32_t input_step = window.columns.input_size * window.input_channels;

    uint32_t pixels[input_rows][3];
    UNROLL
    for (int tap = 0; tap < 3; tap++, input += window.input_channels) {
        UNROLL
        for (int row = 0; row < input_rows; row++)
            pixels[row][tap] = load32_if(is_inside(window, from, row, tap),
                                         input + (uint64_t)input_step * row, args.filter.padding);
    }
    cuda_channel channels[4];
    read_channels(args, item, channels);
    u32x4 weights[3];
    UNROLL
    for (int tap = 0; tap < 3; tap++)
        weights[tap] = load128(args.io.constants + args.filter.weights +
                               (tap * args.pixel_items.value + item) * sizeof(u32x4));

    u32x4 rows[input_rows];
    UNROLL
    for (int row = 0; row < input_rows; row++)
        rows[row] = transpose(pixels[row]);
    u32x4 sums[Band];
    UNROLL
    for (int i = 0; i < 4 * Band; i++) {
        const u32x4 *under = &rows[i / 4 * Stride];
        int c = i % 4;
        uint32_t sum = channels[c].bias;
        UNROLL
        for (int tap = 0; tap < 3; tap++)
            sum -= dot(under[tap][c], args.filter.weight_offset >> 8, 0);
        UNROLL
        for (int tap = 0; tap < 3; tap++)
            sum = dot(under[tap][c], weights[tap][c], sum);
        sums[i / 4][c] = sum;
    }

    uint32_t output_step = window.columns.output_size.value * window.output_channels;
    uint32_t at = (picture * args.output_rows + top) * output_step +
                  column * window.output_channels + 4 * item;
    WITH_ROUNDING(args.filter, write_band, args.io.output + at, output_step, args.output_rows - top,
                  sums, channels, args.filter.range);
}

KERNEL(CUDA_BLOCK, 5) depthwise_3x3(const cuda_depthwise args)
{
    convolve_3x3<1, CUDA_BAND>(args);
}

KERNEL(CUDA_BLOCK, 6) depthwise_3x3_halved(const cuda_depthwise args)
{
    convolve_3x3<2, CUDA_HALVED_BAND>(args);
}

/* Any window. The weights are [tap][item][4 bytes]; with a width of 1, three of those are unused.
 */
KERNEL(CUDA_BLOCK, 8) depthwise(const cuda_depthwise args)
{
    const cuda_window &window = args.window;
    uint32_t pixel = thread_index();
    if (pixel >= args.io.count)
        return;
    uint32_t item = split(pixel, args.pixel_items);
    corner from = corner_of(window, pixel);
    uint32_t input_channel = item * args.width;
    split(input_channel, args.repeats);
    from.offset += input_channel;

    cuda_channel channels[4];
    read_channels(args, item, channels);
    u32x4 sums = biases_of(channels);
    uint64_t weights = args.io.constants + args.filter.weights + 4 * item;
    for (int row = 0; row < window.rows.taps; row++) {
        for (int column = 0; column < window.columns.taps; column++) {
            uint32_t down = row * window.rows.dilation;
            uint32_t across = column * window.columns.dilation;
            uint32_t inputs = args.filter.padding;
            if (is_inside(window, from, down, across))
                inputs =
                    load_bytes(args.io.input + offset_from(window, from, down, across), args.width);
            uint32_t four = load32(weights);
            weights += 4 * args.pixel_items.value;
            UNROLL
            for (int c = 0; c < 4; c++)
                sums[c] += byte_of(inputs, c) *
                           ((int8_t)byte_of(four, c) - (int8_t)args.filter.weight_offset);
        }
    }
    uint32_t word = WITH_ROUNDING(args.filter, requantize_word, sums, channels, args.filter.range);
    store_bytes(args.io.output + thread_index() * args.width, args.width, word);
}
