/* reductions.cuh - the kernels that reduce many elements to one. */
#pragma once

#include "agents/infer/cuda/common.cuh"

/* The taps of a pool's window that are inside the input. */
struct span {
    int first;
    int end;
};

DEVICE span span_of(const cuda_axis &axis, uint32_t start)
{
    return {max(-(int)start, 0), min((int)(axis.input_size - start), axis.taps)};
}

KERNEL(CUDA_BLOCK, 8) pool(const cuda_pool args)
{
    uint32_t pixel = thread_index();
    if (pixel >= args.io.count)
        return;
    uint32_t item = split(pixel, args.pixel_items);
    corner from = corner_of(args.window, pixel);
    from.offset += item * args.width;
    span rows = span_of(args.window.rows, from.row);
    span columns = span_of(args.window.columns, from.column);

    int32_t values[4] = {};
    for (int row = rows.first; row < rows.end; row++) {
        for (int column = columns.first; column < columns.end; column++) {
            uint32_t word =
                load_bytes(args.io.input + offset_from(args.window, from, row, column), args.width);
            UNROLL
            for (int c = 0; c < 4; c++)
                values[c] = args.takes_largest ? max(values[c], byte_of(word, c))
                                               : values[c] + byte_of(word, c);
        }
    }
    int32_t count = (rows.end - rows.first) * (columns.end - columns.first);
    UNROLL
    for (int c = 0; c < 4; c++) {
        int32_t sum = values[c] - args.range.zero_point * count;
        if (!args.takes_largest)
            values[c] =
                (sum < 0 ? sum - count / 2 : sum + count / 2) / count + args.range.zero_point;
        values[c] = limit(values[c], args.range);
    }
    store_bytes(args.io.output + thread_index() * args.width, args.width, pack(values));
}

/* Each warp sums a share of the elements, for the same outputs. */
KERNEL(CUDA_BLOCK, 8) mean(const cuda_mean args)
{
    const uint32_t warps = CUDA_BLOCK / WARP;
    SHARED uint32_t shares[CUDA_BLOCK];
    uint32_t thread = thread_in_block();
    uint32_t index = block_index() * WARP + thread % WARP;
    uint32_t frame = min(index, args.io.count - 1);
    uint32_t start = load32(args.io.constants + args.starts + 4 * split(frame, args.outputs));
    uint64_t input = args.io.input + (frame * args.input_bytes + start);

    uint32_t sum = 0;
#pragma unroll 8
    for (uint32_t k = thread / WARP; k < args.length; k += warps)
        sum += load8(input + load32(args.io.constants + args.offsets + 4 * k));
    shares[thread] = sum;
    __syncthreads();
    if (thread >= WARP || index >= args.io.count)
        return;
    for (uint32_t warp = 1; warp < warps; warp++)
        sum += shares[warp * WARP + thread];
    int32_t scaled = scale((int32_t)(sum + args.bias), args.multiplier);
    store(args.io.output + index, (uint8_t)shift_into(scaled, args.range));
}

DEVICE int32_t weight_of(const cuda_softmax &args, uint32_t largest, uint64_t element)
{
    return (int32_t)load32(args.io.constants + args.exps + 4 * (largest - load8(element)));
}

KERNEL(CUDA_BLOCK, 8) softmax(const cuda_softmax args)
{
    uint32_t row = block_index() * (CUDA_BLOCK / WARP) + thread_in_block() / WARP;
    uint32_t first = thread_in_block() % WARP;
    if (row >= args.io.count)
        return;
    uint64_t input = args.io.input + row * args.length;

    uint32_t largest = 0;
#pragma unroll 8
    for (uint32_t i = first; i < args.length; i += WARP)
        largest = max(largest, load8(input + i));
    for (int bits = 1; bits < WARP; bits *= 2)
        largest = max(largest, exchange(largest, bits));

    uint64_t sum = 0;
#pragma unroll 8
    for (uint32_t i = first; i < args.length; i += WARP)
        sum += infer_round_shift(weight_of(args, largest, input + i), 12);
    for (int bits = 1; bits < WARP; bits *= 2)
        sum += (uint64_t)exchange(sum >> 32, bits) << 32 | exchange((uint32_t)sum, bits);

    int zeros = __builtin_clzll(sum);
    int whole_bits = 63 - zeros - 19;
    int32_t reciprocal = infer_reciprocal((int32_t)(sum << zeros >> 33));
#pragma unroll 8
    for (uint32_t i = first; i < args.length; i += WARP) {
        int32_t share = infer_multiply_high(reciprocal, weight_of(args, largest, input + i));
        int32_t value = shift_into(infer_round_shift(share, whole_bits + 31 - 8), args.range);
        store(args.io.output + (row * args.length + i), (uint8_t)value);
    }
}

KERNEL(CUDA_BLOCK, 8) arg_max(const cuda_arg_max args)
{
    uint32_t outer = thread_index();
    if (outer >= args.io.count)
        return;
    uint32_t inner = split(outer, args.step);
    uint64_t input = args.io.input + (outer * args.length * args.step.value + inner);
    uint32_t best = 0;
    uint32_t largest = 0;
    for (uint32_t k = 0; k < args.length; k++) {
        uint32_t value = load8(input + k * args.step.value);
        best = value > largest ? k : best;
        largest = max(largest, value);
    }
    uint64_t output = args.io.output + thread_index() * args.width;
    if (args.width == sizeof(uint64_t))
        store<uint64_t>(output, best);
    else
        store(output, best);
}
