#include "agents/infer/fixed_point.h"

#include <math.h>

#include "common/macros.h"

struct infer_multiplier infer_multiplier_of(double real)
{
    int exponent;
    int64_t mantissa = llround(frexp(real, &exponent) * 0x1p31);
    if (mantissa > INT32_MAX) {
        mantissa /= 2;
        exponent++;
    }
    if (exponent < -31)
        return (struct infer_multiplier){0, 0};
    return (struct infer_multiplier){(int32_t)mantissa, exponent};
}

/* e^x for x in [-1/4, 0), by four terms of its series around -1/8. */
static int32_t exp_near_zero(int32_t x)
{
    const int32_t exp_minus_eighth = 1895147668;
    const int32_t third = 715827883;

    int32_t t = x + (1 << 28);
    int32_t t2 = infer_multiply_high(t, t);
    int32_t t3 = infer_multiply_high(t2, t);
    int32_t t4 = infer_multiply_high(t2, t2);
    int32_t higher = infer_multiply_high(infer_round_shift(t4, 2) + t3, third);
    int32_t series = t + infer_round_shift(higher + t2, 1);
    return exp_minus_eighth + infer_multiply_high(exp_minus_eighth, series);
}

int32_t infer_exp(int32_t x)
{
    /* e^(-1/4), e^(-1/2), e^-1, ... e^-16 */
    static const int32_t factors[] = {1672461947, 1302514674, 790015084, 290630308,
                                      39332535,   720401,     242};
    const int32_t quarter = 1 << 24;

    if (x == 0)
        return INT32_MAX;
    int32_t fraction = (x & (quarter - 1)) - quarter;
    int32_t quarters = (fraction - x) / quarter;
    int32_t result = exp_near_zero(fraction * 32);
    for (size_t bit = 0; bit < TG_COUNT(factors); bit++)
        if (quarters >> bit & 1)
            result = infer_multiply_high(result, factors[bit]);
    return result;
}
