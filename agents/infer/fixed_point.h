/* fixed_point.h - the integer arithmetic of TensorFlow Lite's reference kernels.
 *
 * Every back end must round exactly as these functions do. In particular infer_scale() rounds
 * twice; rounding once is closer to the real product, and gives other bytes. */
#pragma once

#include <stdint.h>

/* The real number mantissa * 2^(exponent - 31). The mantissa is not negative. */
struct infer_multiplier {
    int32_t mantissa;
    int32_t exponent; /* from -31 to 31 */
};

/* The nearest multiplier to a number from 0 to 2^31 - 1. Numbers below 2^-32 become 0. */
struct infer_multiplier infer_multiplier_of(double real);

/* a * b / 2^31, with ties towards plus infinity. They may not both be INT32_MIN. */
static inline int32_t infer_multiply_high(int32_t a, int32_t b)
{
    return (int32_t)(((int64_t)a * b + (1 << 30)) >> 31);
}

/* x / 2^bits, with ties away from zero. */
static inline int32_t infer_round_shift(int32_t x, int bits)
{
    int64_t half = (INT64_C(1) << bits) >> 1;
    return (int32_t)((x + half - (x < 0 && bits > 0)) >> bits);
}

/* x times the multiplier. With a positive exponent, x * 2^exponent wraps at 32 bits. */
static inline int32_t infer_scale(int32_t x, struct infer_multiplier by)
{
    int left = by.exponent > 0 ? by.exponent : 0;
    int32_t product = infer_multiply_high((int32_t)((uint32_t)x << left), by.mantissa);
    return infer_round_shift(product, left - by.exponent);
}

/* e^x with 31 fraction bits, for x <= 0 with 26 fraction bits. */
int32_t infer_exp(int32_t x);

/* 1 / (1 + x) from half = (1 + x) / 2, for x in [0, 1); both have 31 fraction bits. */
static inline int32_t infer_reciprocal(int32_t half)
{
    /* Newton's method with 29 fraction bits, starting from 48/17 - 32/17 * half. */
    int32_t guess = 1515870810 + infer_multiply_high(half, -1010580540);
    for (int step = 0; step < 3; step++)
        guess += 4 * infer_multiply_high(guess, (1 << 29) - infer_multiply_high(half, guess));
    int64_t doubled = 2 * (int64_t)guess;
    return (int32_t)(doubled < INT32_MAX ? doubled : INT32_MAX);
}
