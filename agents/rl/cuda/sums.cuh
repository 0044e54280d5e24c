/* sums.cuh - sums across threads, always in the same order. Every thread gets the result. */
#pragma once

#include "agents/devices/cuda.cuh"

DEVICE uint32_t lane_index()
{
    return thread_in_block() % WARP;
}

DEVICE uint32_t warp_index()
{
    return thread_in_block() / WARP;
}

template <typename T> DEVICE T warp_sum(T value)
{
    UNROLL
    for (int bits = WARP / 2; bits > 0; bits /= 2)
        value += __builtin_bit_cast(T, exchange(__builtin_bit_cast(uint32_t, value), bits));
    return value;
}

template <int THREADS> DEVICE float block_sum(float value)
{
    static SHARED float sums[THREADS / WARP];
    value = warp_sum(value);
    if (lane_index() == 0)
        sums[warp_index()] = value;
    __syncthreads();
    value = warp_sum(lane_index() < THREADS / WARP ? sums[lane_index()] : 0);
    __syncthreads();
    return value;
}
