/* elementwise.cuh - the kernels in which a thread reads a few elements and writes one item. */
#pragma once

#include "agents/infer/cuda/common.cuh"

DEVICE uint32_t combine_words(const cuda_pair &args, uint32_t a, uint32_t b)
{
    const cuda_sum &sum = args.sum;
    if (args.pairing == CUDA_ADDS)
        return add_words(a, b, sum);
    int32_t values[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        int32_t product =
            (byte_of(a, i) - sum.zero_points[0]) * (byte_of(b, i) - sum.zero_points[1]);
        if (args.pairing == CUDA_MULTIPLIES)
            values[i] = shift_into(scale(product, sum.result), sum.range);
        else
            values[i] =
                load8(args.io.constants + args.table + (256 * byte_of(a, i) + byte_of(b, i)));
    }
    return pack(values);
}

KERNEL(CUDA_BLOCK, 8) pair(const cuda_pair args)
{
    if (thread_index() >= args.io.count)
        return;
    uint32_t at = thread_index() * args.width;
    uint32_t rest = at;
    u32x2 offsets = 0;
    UNROLL
    for (uint32_t axis = 0; axis < CUDA_AXES; axis++)
        if (axis < args.rank)
            offsets +=
                split(rest, args.sizes[axis]) * u32x2{args.strides[axis][0], args.strides[axis][1]};
    offsets += rest * u32x2{args.frame_strides[0], args.frame_strides[1]};
    uint32_t a = load_bytes(args.io.input + offsets.x, args.width);
    uint32_t b = load_bytes(args.io.other + offsets.y, args.width);
    store_bytes(args.io.output + at, args.width, combine_words(args, a, b));
}

KERNEL(CUDA_BLOCK, 8) lookup(const cuda_lookup args)
{
    if (thread_index() >= args.io.count)
        return;
    uint32_t at = thread_index() * args.width;
    uint32_t word = load_bytes(args.io.input + at, args.width);
    uint64_t table = args.io.constants + args.table;
    if (args.element_bytes == 8) {
        store(args.io.output + 8 * at, load64(table + 8 * word));
    } else if (args.element_bytes == 4) {
        store(args.io.output + 4 * at, load32(table + 4 * word));
    } else {
        int32_t values[4];
        UNROLL
        for (int i = 0; i < 4; i++)
            values[i] = load8(table + byte_of(word, i));
        store_bytes(args.io.output + at, args.width, pack(values));
    }
}

DEVICE float load_float(uint64_t address)
{
    return __nvvm_ldg_f((const float *)address);
}

KERNEL(CUDA_BLOCK, 8) quantize(const cuda_quantize args)
{
    if (thread_index() >= args.io.count)
        return;
    float steps = load_float(args.io.input + 4 * thread_index()) / args.scale;
    steps = __builtin_fminf(__builtin_fmaxf(steps, -512), 512);
    int32_t whole = (int32_t)steps;
    float fraction = steps - (float)whole;
    whole += (fraction >= 0.5F) - (fraction <= -0.5F);
    store(args.io.output + thread_index(), (uint8_t)shift_into(whole, args.range));
}

/* The width is 1, 4 or 16. */
DEVICE void copy_item(uint64_t to, uint64_t from, uint32_t width, bool exists, uint32_t fill)
{
    if (width == 16)
        store(to, exists ? load128(from) : (u32x4)fill);
    else
        store_bytes(to, width, exists ? load_bytes(from, width) : fill);
}

KERNEL(CUDA_BLOCK, 8) gather(const cuda_gather args)
{
    uint32_t rest = thread_index();
    if (rest >= args.io.count)
        return;
    uint32_t within = split(rest, args.run_items) * args.width;
    int32_t offset = 0;
    UNROLL
    for (uint32_t axis = 0; axis < CUDA_AXES; axis++)
        if (axis < args.rank)
            offset +=
                load32(args.io.constants + args.offsets[axis] + 4 * split(rest, args.sizes[axis]));
    uint32_t from = rest * args.input_bytes + offset * args.element_bytes + within;
    copy_item(args.io.output + thread_index() * args.width, args.io.input + from, args.width,
              offset >= 0, args.fill);
}

KERNEL(CUDA_BLOCK, 8) concatenate(const cuda_concatenate args)
{
    if (thread_index() >= args.io.count)
        return;
    uint32_t frame = thread_index();
    uint32_t from = split(frame, args.frame_items) * args.width;
    uint32_t block = thread_index();
    uint32_t to = split(block, args.block_items) * args.width;
    copy_item(args.io.output + (block * args.output_step + args.output_start + to),
              args.io.input + (frame * args.frame_stride + from), args.width, true, 0);
}

struct sample {
    uint32_t before;
    uint32_t after;
    float fraction;
};

DEVICE sample load_sample(uint64_t table, uint32_t index)
{
    uint64_t at = table + index * sizeof(sample);
    return {load32(at), load32(at + 4), load_float(at + 8)};
}

/* Both follow reference/pictures.c. The corners are top left, bottom left, top right and bottom
 * right. */
DEVICE int32_t blend_exactly(const int32_t (&corners)[4], float down, float across)
{
    const int32_t one = 1024;
    int32_t y = (int32_t)(down * one);
    int32_t x = (int32_t)(across * one);
    int32_t left = corners[0] * (one - y) + corners[1] * y;
    int32_t right = corners[2] * (one - y) + corners[3] * y;
    return infer_round_shift(left * (one - x) + right * x, 20);
}

DEVICE int32_t blend_in_float(const int32_t (&corners)[4], float down, float across)
{
    float sum = corners[0] * (1 - down) * (1 - across);
    sum += corners[1] * down * (1 - across);
    sum += corners[2] * (1 - down) * across;
    sum += corners[3] * down * across;
    return (int32_t)(sum + 0.5F);
}

KERNEL(CUDA_BLOCK, 8) interpolate(const cuda_interpolate args)
{
    const cuda_window &window = args.window;
    uint32_t picture = thread_index();
    if (picture >= args.io.count)
        return;
    uint32_t channel = split(picture, args.pixel_items);
    sample column =
        load_sample(args.io.constants + args.columns, split(picture, window.columns.output_size));
    sample row =
        load_sample(args.io.constants + args.rows, split(picture, window.rows.output_size));
    corner origin = corner_at(window, picture, 0, 0);

    int32_t corners[4];
    UNROLL
    for (int k = 0; k < 4; k++) {
        uint32_t at = offset_from(window, origin, k % 2 ? row.after : row.before,
                                  k / 2 ? column.after : column.before);
        corners[k] = load8(args.io.input + (at + channel)) - args.range.zero_point;
    }
    int32_t value = args.range.zero_point ? blend_exactly(corners, row.fraction, column.fraction)
                                          : blend_in_float(corners, row.fraction, column.fraction);
    store(args.io.output + thread_index(), (uint8_t)shift_into(value, args.range));
}
