#include <math.h>

#include "agents/infer/fixed_point.h"
#include "agents/infer/reference/reference.h"
#include "tests/unit/infer/support.h"

TestSuite(fixed_point, .fini = support_fini, .timeout = TIMEOUT_S);

Test(fixed_point, scaling_rounds_twice)
{
    struct infer_multiplier quarter = infer_multiplier_of(0.25);
    cr_expect_eq(infer_scale(1, quarter), 1); /* 0.5 goes up to 1, and 0.5 again */
    cr_expect_eq(infer_scale(-1, quarter), 0);
    cr_expect_eq(infer_scale(-2, quarter), -1);
    cr_expect_eq(infer_scale(-7, infer_multiplier_of(3)), -21);
}

Test(fixed_point, multipliers_at_the_edges)
{
    struct infer_multiplier nearly_one = infer_multiplier_of(1 - 0x1p-40);
    cr_expect(nearly_one.mantissa == 1 << 30 && nearly_one.exponent == 1);
    cr_expect_eq(infer_multiplier_of(0x1p-32).exponent, -31);
    cr_expect_eq(infer_multiplier_of(0x1p-33).mantissa, 0);
}

Test(fixed_point, exp_and_reciprocal_are_close_to_the_real_ones)
{
    for (int32_t x = 0; x > -(31 << 26); x -= 1000003)
        cr_assert_float_eq(infer_exp(x) * 0x1p-31, exp(x * 0x1p-26), 1e-6);
    for (int64_t half = 1 << 30; half <= INT32_MAX; half += 1000003)
        cr_assert_float_eq(infer_reciprocal((int32_t)half) * 0x1p-31, 0x1p30 / (double)half, 1e-8);
}

Test(fixed_point, softmax_shares_out_rows_of_equal_values_of_any_length)
{
    const int32_t exps[256] = {INT32_MAX};
    for (int length = 1; length <= 1 << 16; length *= 4) {
        const struct infer_tensor tensor = {.type = INFER_UINT8, .shape = {1, {length}}};
        const struct infer_tensor *tensors[] = {&tensor};
        struct infer_node node = {.op = INFER_SOFTMAX,
                                  .inputs = tensors,
                                  .input_count = 1,
                                  .output = &tensor,
                                  .high = UINT8_MAX,
                                  .softmax.exps = exps};
        const void *input = scratch((size_t)length);
        uint8_t *output = scratch((size_t)length);
        reference_run_node(&node, &input, output);
        cr_expect_eq(output[length - 1], length == 1 ? 255 : 256 / length);
    }
}
