/* cuda.cuh - what kernels would take from the CUDA toolkit's headers, which the build does without.
 * Memory is reached by address, so that a kernel's arguments are one struct that C also reads. */
#pragma once

#include <stdint.h>

#define DEVICE static inline __attribute__((device, always_inline))
#define METHOD __attribute__((device, always_inline))
#define SHARED __attribute__((shared))

/* The compiler must leave room for `blocks` blocks of `threads` on a multiprocessor. */
#define KERNEL(threads, blocks) \
    extern "C" __attribute__((global, launch_bounds(threads, blocks))) void

#define UNROLL _Pragma("unroll")

typedef uint32_t u32x2 __attribute__((ext_vector_type(2)));
typedef uint32_t u32x4 __attribute__((ext_vector_type(4)));

enum {
    WARP = 32
};

DEVICE uint32_t thread_in_block()
{
    return __nvvm_read_ptx_sreg_tid_x();
}

DEVICE uint32_t block_index()
{
    return __nvvm_read_ptx_sreg_ctaid_x();
}

DEVICE uint32_t thread_index()
{
    return block_index() * __nvvm_read_ptx_sreg_ntid_x() + thread_in_block();
}

/* The loads go through the read-only cache, so the same launch must not write what they read. */

DEVICE uint32_t load8(uint64_t address)
{
    return __nvvm_ldg_uc((const unsigned char *)address);
}

DEVICE uint32_t load32(uint64_t address)
{
    return __nvvm_ldg_ui((const uint32_t *)address);
}

DEVICE u32x2 load64(uint64_t address)
{
    return __nvvm_ldg_ui2((const u32x2 *)address);
}

DEVICE u32x4 load128(uint64_t address)
{
    return __nvvm_ldg_ui4((const u32x4 *)address);
}

/* From `wanted ? load : otherwise`, clang makes a branch and works out the address inside it. These
 * leave it to be shared among loads. */
#define LOAD_IF(type) \
    "{ .reg .pred wanted; setp.ne.u32 wanted, %1, 0; @wanted ld.global.nc." type " %0, [%2]; }"

DEVICE uint32_t load8_if(bool wanted, uint64_t address, uint32_t otherwise)
{
    asm(LOAD_IF("u8") : "+r"(otherwise) : "r"((uint32_t)wanted), "l"(address));
    return otherwise;
}

DEVICE uint32_t load32_if(bool wanted, uint64_t address, uint32_t otherwise)
{
    asm(LOAD_IF("u32") : "+r"(otherwise) : "r"((uint32_t)wanted), "l"(address));
    return otherwise;
}

template <typename T> DEVICE void store(uint64_t address, T value)
{
    *(__attribute__((address_space(1))) T *)address = value;
}

template <typename T> DEVICE T min(T a, T b)
{
    return a < b ? a : b;
}

template <typename T> DEVICE T max(T a, T b)
{
    return a > b ? a : b;
}

/* The value of the lane whose number differs from this one's in `bits`. For whole warps. */
DEVICE uint32_t exchange(uint32_t value, int bits)
{
    return __nvvm_shfl_sync_bfly_i32(~0U, value, bits, WARP - 1);
}
