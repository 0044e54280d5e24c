/* kernels.h - the inner loops that each instruction set provides.
 *
 * Activations are unsigned here. A kernel may read up to CPU_SLACK bytes past any operand, and
 * ignores what it finds; it writes only its own results, except into scratch memory.
 *
 * A vector holds `lanes` sums of 32 bits, and one instruction adds `group` products to each.
 * Operands are either bytes, the weights less 128, or `wide`: 16 bits, the weights less their zero
 * point. The activations' zero point is part of the biases. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agents/infer/fixed_point.h"
#include "common/error.h"

/* For code that is only fast once its callers' constants have reached it. */
#define CPU_INLINE static inline __attribute__((always_inline))
#define CPU_UNROLL _Pragma("GCC unroll 16")

/* Visits each sum of a tile, with both loops unrolled so that the sums can stay in registers. */
#define CPU_EACH_SUM(outer, inner, outer_count, inner_count)              \
    CPU_UNROLL for (size_t outer = 0; (outer) < (outer_count); (outer)++) \
        CPU_UNROLL for (size_t inner = 0; (inner) < (inner_count); (inner)++)

enum {
    CPU_SLACK = 128,
    CPU_DEPTH_UNIT = 4, /* depths are padded to a multiple of this */
};

/* From a scaled sum to a byte. */
struct cpu_range {
    int zero_point;
    int low;
    int high;
};

/* For each lane of each vector of a filter. */
struct cpu_channels {
    const int32_t *biases;
    const int32_t *mantissas;
    const int32_t *exponents;
    struct cpu_range range;

    /* Every exponent is negative, and the lower limit is the zero point. No negative result
     * survives, so ties may go upwards in both roundings, and one addition and shift do for both.
     */
    bool rectifies;
};

/* Rows of activations times a panel, which is the weights of a few vectors of channels. */
struct cpu_product {
    const void *rows;
    size_t count;
    size_t depth;             /* elements in a row */
    const int32_t *row_terms; /* one to add to each row's sums, for bytes; may be NULL */

    /* [depth / group][vector][lane][group], with the depth padded. The next panel follows. */
    const void *weights;
    size_t width;                 /* channels */
    struct cpu_channels channels; /* from the panel's first */

    uint8_t *output;
    size_t output_stride;
};

/* One output row of a depthwise filter, taken as a flat list: element i is the sum over the taps of
 * the tap's element i times a weight. The weights repeat every `span` elements, and are cut into
 * blocks of `block_vectors` vectors. Within each 128 bits, a block's vectors take turns to hold
 * four elements, as that is the order in which x86 unpacks and packs. */
struct cpu_depthwise {
    size_t taps;
    size_t length;
    size_t span;
    const void *weights; /* [block][taps / group][vector][lane][group] */
    int weight_offset;   /* the weights' zero point less 128, for bytes */
    struct cpu_channels channels;
};

/* INFER_ADD, or INFER_MULTIPLY, which does not scale its inputs. */
struct cpu_pair {
    bool multiplies;
    int zero_points[2];
    struct infer_multiplier inputs[2];
    struct infer_multiplier result;
    struct cpu_range range;
};

struct cpu_kernels {
    const char *name;
    bool (*usable)(void); /* NULL for the portable ones */
    size_t lanes;
    size_t group;
    size_t panel_vectors; /* the most */
    size_t block_vectors;

    /* NULL where operands are bytes. */
    void (*widen)(int16_t *to, const uint8_t *from, size_t count);

    /* Only where operands are bytes: the sum of each row, times the factor. */
    void (*sum_rows)(const struct cpu_product *product, int factor, int32_t *terms);

    void (*multiply)(const struct cpu_product *product);

    void (*depthwise)(const struct cpu_depthwise *filter, const void *const *taps, uint8_t *output);

    void (*pair)(const struct cpu_pair *pair, const uint8_t *a, const uint8_t *b, uint8_t *output,
                 size_t count);

    void (*lookup)(const uint8_t *table, const uint8_t *input, uint8_t *output, size_t count);
};

/* Weights are read once for each frame, so they come from far away. While a panel is in use, the
 * kernels fetch the next one bit by bit. The address need not be valid. */
CPU_INLINE void cpu_prefetch(uintptr_t *address, size_t step)
{
    __builtin_prefetch((const void *)*address, 0, 2); /* NOLINT(performance-no-int-to-ptr) */
    *address += step;
}

/* Only those of the processor's family exist. */
extern const struct cpu_kernels cpu_avx512_kernels;
extern const struct cpu_kernels cpu_avx2_kernels;
extern const struct cpu_kernels cpu_neon_kernels;
extern const struct cpu_kernels cpu_portable_kernels;

/* gcc and clang both build NEON code for 64-bit Arm. For 32-bit Arm, where not every processor has
 * NEON, only gcc can confine it to some functions. */
#if defined(__aarch64__) || (defined(__arm__) && defined(__ARM_FP) && !defined(__clang__))
#define CPU_HAS_NEON 1
#endif

/* For instruction sets that have nothing better. */
void cpu_portable_lookup(const uint8_t *table, const uint8_t *input, uint8_t *output, size_t count);

/* The best that are usable, or those that the environment names. */
const struct cpu_kernels *cpu_kernels_choose(struct tg_error *err);
