/* The instructions on floats and doubles. Both are worked out in doubles: rounding such a result to
 * a float gives what one rounding would have, for every operation but fma. */
#include <math.h>

#include "common/macros.h"
#include "tests/mock/cuda/ptx.h"

#define A real_of(RAW(1), type)
#define B real_of(RAW(2), type)
#define GIVE_REAL(expression) GIVE(bits_of(expression, in->types[0]))

#if defined(__x86_64__) && !defined(__clang__)
#define WITH_FMA __attribute__((target_clones("fma", "default")))
#else
#define WITH_FMA
#endif

uint32_t ptx_fusing_error;

union single {
    uint32_t bits;
    float real;
};

union twice {
    uint64_t bits;
    double real;
};

static float float_of(uint64_t bits)
{
    return (union single){.bits = (uint32_t)bits}.real;
}

static double real_of(uint64_t bits, struct ptx_type type)
{
    return type.bits == 32 ? float_of(bits) : (union twice){.bits = bits}.real;
}

static uint64_t bits_of(double real, struct ptx_type type)
{
    return type.bits == 32 ? (union single){.real = (float)real}.bits
                           : (union twice){.real = real}.bits;
}

/* Training is little else. */
WITH_FMA static bool fuse_floats(const struct ptx_instruction *in, ptx_register *registers,
                                 uint64_t *restrict result)
{
    GIVE((union single){.real = fmaf(float_of(RAW(1)), float_of(RAW(2)), float_of(RAW(3)))}.bits ^
         ptx_fusing_error);
}

static bool compute_rounded(const struct ptx_instruction *in, ptx_register *registers,
                            uint64_t *restrict result)
{
    struct ptx_type type = in->types[0];
    switch (in->op) {
    case OP_add:
        GIVE_REAL(A + B);
    case OP_sub:
        GIVE_REAL(A - B);
    case OP_mul:
        GIVE_REAL(A * B);
    case OP_div:
        GIVE_REAL(A / B);
    case OP_rcp:
        GIVE_REAL(1 / A);
    case OP_sqrt:
        GIVE_REAL(sqrt(A));
    case OP_fma:
        if (type.bits == 32)
            return fuse_floats(in, registers, result);
        GIVE_REAL(fma(A, B, real_of(RAW(3), type)));
    default:
        return false;
    }
}

/* Without .rn the assembler may fuse or approximate, so a GPU could give another result. */
bool ptx_compute_real(const struct ptx_instruction *in, ptx_register *registers,
                      uint64_t *restrict result)
{
    if (HAS(in, rn))
        return compute_rounded(in, registers, result);
    struct ptx_type type = in->types[0];
    uint64_t sign = UINT64_C(1) << (type.bits - 1);
    unsigned holds = ptx_outcomes(in);
    switch (in->op) {
    case OP_abs:
        GIVE(RAW(1) & ~sign);
    case OP_neg:
        GIVE(RAW(1) ^ sign);
    case OP_min:
        GIVE_REAL(HAS(in, NaN) && isunordered(A, B) ? NAN : fmin(A, B));
    case OP_max:
        GIVE_REAL(HAS(in, NaN) && isunordered(A, B) ? NAN : fmax(A, B));
    case OP_setp:
        GIVE(holds >> (isunordered(A, B) ? 3 : (A >= B) + (A > B)));
    default:
        return false;
    }
}

static double rounded(const struct ptx_instruction *in, double real)
{
    return HAS(in, rzi)   ? trunc(real)
           : HAS(in, rmi) ? floor(real)
           : HAS(in, rpi) ? ceil(real)
           : HAS(in, rni) ? nearbyint(real)
                          : real;
}

static uint64_t saturated(double whole, struct ptx_type to)
{
    bool is_signed = to.kind == 's';
    uint64_t most = UINT64_MAX >> (64 - to.bits + is_signed);
    if (isnan(whole))
        return 0;
    if (whole >= (double)most)
        return most;
    if (whole >= 0)
        return (uint64_t)whole;
    return is_signed ? (uint64_t)(int64_t)fmax(whole, -(double)most - 1) : 0;
}

/* A 64-bit integer would be rounded twice on its way through a double. */
static double from_integer(uint64_t value, struct ptx_type type, struct ptx_type to)
{
    if (to.bits == 32)
        return type.kind == 's' ? (float)(int64_t)value : (float)value;
    return type.kind == 's' ? (double)(int64_t)value : (double)value;
}

bool ptx_convert_real(const struct ptx_instruction *in, ptx_register *registers,
                      uint64_t *restrict result)
{
    struct ptx_type to = in->types[0];
    struct ptx_type type = in->types[1];
    if (type.kind != 'f') {
        GIVE_REAL(from_integer(ptx_extend(RAW(1), type), type, to));
    }
    if (to.kind == 'f') {
        GIVE_REAL(rounded(in, A));
    }
    GIVE(saturated(rounded(in, A), to));
}
