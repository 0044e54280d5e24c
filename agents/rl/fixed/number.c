/* The series are summed with 30 fraction bits, so that only the last rounding shows. */
#include "agents/rl/fixed/number.h"

#include <assert.h>

enum {
    FINE_BITS = 30,
    SPARE_BITS = FINE_BITS - FIXED_BITS,
    LN_2 = 744261118, /* with FINE_BITS */
    TERMS = 9,
};

static const int64_t fine_one = INT64_C(1) << FINE_BITS;

/* e^x = 2^n * e^r, where x = n ln 2 + r. */
fixed fixed_exp(fixed x)
{
    if (x < -16 * FIXED_ONE)
        return 0;
    int64_t fine = (int64_t)TG_MIN(x, 8 * FIXED_ONE) * (1 << SPARE_BITS);
    int64_t rest = fine % LN_2;
    int64_t series = fine_one;
    for (int term = TERMS; term > 0; term--)
        series = fine_one + ((rest * series) >> FINE_BITS) / term;

    int shift = SPARE_BITS - (int)(fine / LN_2);
    return shift > 0 ? fixed_saturate(((series >> (shift - 1)) + 1) >> 1)
                     : fixed_saturate(series << -shift);
}

/* ln x = n ln 2 + 2 artanh((m - 1) / (m + 1)), where x = 2^n * m and m is from 1 to 2. */
fixed fixed_log(fixed x)
{
    assert(x > 0);
    int top_bit = 31 - __builtin_clz((unsigned)x);
    int64_t mantissa = (int64_t)x << (FINE_BITS - top_bit);
    int64_t z = (mantissa - fine_one) * fine_one / (mantissa + fine_one);
    int64_t z_squared = (z * z) >> FINE_BITS;
    int64_t series = 0;
    for (int term = TERMS - 1; term >= 0; term--)
        series = fine_one / (2 * term + 1) + ((z_squared * series) >> FINE_BITS);

    int64_t fine = (int64_t)(top_bit - FIXED_BITS) * LN_2 + ((2 * z * series) >> FINE_BITS);
    return fixed_from_wide(fine * (1 << SPARE_BITS));
}

fixed fixed_root(uint64_t wide)
{
    uint64_t root = 0;
    for (int bit = (63 - __builtin_clzll(wide | 1)) / 2; bit >= 0; bit--) {
        uint64_t trial = root | UINT64_C(1) << bit;
        root = trial * trial <= wide ? trial : root;
    }
    return fixed_saturate((int64_t)root);
}
