/* number.h - real numbers as 32-bit integers with 20 fraction bits: a millionth apart, up to 2,048.
 *
 * Results are rounded to the nearest, and saturate. A product of two has 40 fraction bits, and is
 * called wide. Only the conversions from and to floats use floating point. */
#pragma once

#include <math.h>
#include <stdint.h>

#include "common/macros.h"

typedef int32_t fixed;

enum {
    FIXED_BITS = 20,
    FIXED_ONE = 1 << FIXED_BITS,
};

/* The range is symmetric, so that any number can be negated. */
static inline fixed fixed_saturate(int64_t value)
{
    return (fixed)TG_CLAMP(value, -INT32_MAX, INT32_MAX);
}

static inline fixed fixed_from_wide(int64_t wide)
{
    return fixed_saturate(((wide >> (FIXED_BITS - 1)) + 1) >> 1);
}

static inline fixed fixed_add(fixed a, fixed b)
{
    return fixed_saturate((int64_t)a + b);
}

static inline fixed fixed_multiply(fixed a, fixed b)
{
    return fixed_from_wide((int64_t)a * b);
}

/* The divisor is above zero. */
static inline fixed fixed_divide(fixed a, fixed b)
{
    return fixed_saturate(((int64_t)a * FIXED_ONE + (a < 0 ? -b : b) / 2) / b);
}

fixed fixed_exp(fixed x);
fixed fixed_log(fixed x); /* x is above zero. */

/* The square root of a wide number, rounded down. */
fixed fixed_root(uint64_t wide);

static inline fixed fixed_from_real(double real)
{
    return (fixed)lround(fmin(fmax(real * FIXED_ONE, -INT32_MAX), INT32_MAX));
}

static inline float fixed_to_real(fixed value)
{
    return (float)value / FIXED_ONE;
}
