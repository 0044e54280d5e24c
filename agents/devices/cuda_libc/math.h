/* math.h - what kernels get for <math.h>, so that they can share C sources with the CPU. NVIDIA's
 * own functions come with the toolkit, which the build does without.
 *
 * They use only operations that IEEE 754 defines exactly, so every GPU gives the same bits, within
 * a few units in the last place of the C library's. */
#pragma once

#include "agents/devices/cuda.cuh"

#define M_E 2.71828182845904523536
#define M_LN2 0.693147180559945309417
#define M_PI 3.14159265358979323846
#define M_SQRT2 1.41421356237309504880

#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
#define fma __builtin_fma
#define fmaf __builtin_fmaf
#define rint __builtin_rint
#define rintf __builtin_rintf
#define sqrt __builtin_sqrt
#define sqrtf __builtin_sqrtf

DEVICE double remainder(double x, double y)
{
    return fma(-rint(x / y), y, x);
}

/* The sine of x plus some quarter turns, for |x| below a million. It is Taylor's series around the
 * nearest multiple of pi, which is subtracted in two parts to keep what a double drops of it. */
DEVICE double turned_sine(double x, int quarters)
{
    const double rest_of_pi = 1.2246467991473532e-16;
    double half_turns = rint(x * (1 / M_PI) + quarters * 0.5);
    double multiple = half_turns - quarters * 0.5;
    double angle = fma(-multiple, rest_of_pi, fma(-multiple, M_PI, x));
    double sum = 1;
    UNROLL
    for (int power = 21; power > 1; power -= 2)
        sum = fma(sum, angle * angle * (-1.0 / (power * (power - 1))), 1);
    return (int)half_turns % 2 ? -angle * sum : angle * sum;
}

DEVICE double sin(double x)
{
    return turned_sine(x, 0);
}

DEVICE double cos(double x)
{
    return turned_sine(x, 1);
}

/* It saturates where the result would not be a normal float. */
DEVICE float expf(float x)
{
    const float rest_of_ln2 = (float)(M_LN2 - (float)M_LN2);
    x = x < -87 ? -87 : x > 88 ? 88 : x;
    float doublings = rintf(x * (float)(1 / M_LN2));
    float rest = fmaf(-doublings, rest_of_ln2, fmaf(-doublings, (float)M_LN2, x));
    float sum = 1;
    UNROLL
    for (int power = 7; power > 0; power--)
        sum = fmaf(sum, rest * (1.0F / (float)power), 1);
    return sum * __builtin_bit_cast(float, ((int)doublings + 127) << 23);
}

/* For positive normal numbers. With x = m * 2^e and m near 1, log m = 2 atanh((m-1) / (m+1)). */
template <typename Real, typename Bits, int FRACTION_BITS, int TERMS> DEVICE Real logarithm(Real x)
{
    Bits bits = __builtin_bit_cast(Bits, x);
    Bits doublings = (bits - __builtin_bit_cast(Bits, (Real)(M_SQRT2 / 2))) >> FRACTION_BITS;
    Real near_one = __builtin_bit_cast(Real, bits - doublings * ((Bits)1 << FRACTION_BITS));
    Real ratio = (near_one - 1) / (near_one + 1);
    Real sum = 0;
    UNROLL
    for (int power = 2 * TERMS - 1; power > 0; power -= 2)
        sum = sum * (ratio * ratio) + (Real)2 / (Real)power;
    return x != x ? x : sum * ratio + (Real)doublings * (Real)M_LN2;
}

DEVICE double log(double x)
{
    return logarithm<double, int64_t, 52, 11>(x);
}

DEVICE float logf(float x)
{
    return logarithm<float, int32_t, 23, 5>(x);
}
