/* vectorised.h - marks a function whose loops the compiler should vectorise for the processor
 * that runs it.
 *
 * Every version of the function gives the same bits: the build forbids fusing a multiplication
 * with an addition, and the compiler may not reorder a sum. So a sum that should be vectorised is
 * written as SUM_LANES interleaved partial sums.
 *
 * VECTORISED_WIDELY adds a version for AVX-512, which pays only for loops of 16 lanes. */
#pragma once

/* Older clangs cannot call such a function from another file, and so get only the plain version. */
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#define VECTORISED_WIDELY __attribute__((target_clones("avx512f", "avx2", "default")))
#define HAS_WIDE_VECTORS() __builtin_cpu_supports("avx512f")
#else
#define VECTORISED
#define VECTORISED_WIDELY
#define HAS_WIDE_VECTORS() 0
#endif

/* For helpers of such a function, which must be compiled as part of each version. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

enum {
    SUM_LANES = 8
};

static ALWAYS_INLINE float add_lanes(const float *lanes)
{
    return ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
           ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
}
