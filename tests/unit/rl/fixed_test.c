/* Fixed point against doubles, and its gradients against finite differences. */
#include <criterion/criterion.h>

#include "agents/rl/fixed/distribution.h"
#include "agents/rl/fixed/model.h"
#include "agents/rl/rollout.h"

enum {
    INPUTS = 3,
    OUTPUTS = 4,
};

static const struct network_shape shape = {3, {INPUTS, 11, 6, OUTPUTS}, NETWORK_RELU};
static const struct action_space spaces[] = {{ACTION_DISCRETE, .size = OUTPUTS},
                                             {ACTION_CONTINUOUS, .size = OUTPUTS / 2}};
static const double unit = 1.0 / FIXED_ONE;
static struct tg_rng rng;

TestSuite(fixed, .timeout = 120);

static void fill(fixed *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = fixed_normal(&rng) / 2;
}

Test(fixed, functions_are_right_to_the_last_place)
{
    for (fixed x = -20 * FIXED_ONE; x < 7 * FIXED_ONE; x += 9973)
        cr_assert_float_eq(fixed_exp(x) * unit, exp(x * unit), unit + 2e-8 * exp(x * unit));
    for (int64_t x = 1; x <= INT32_MAX; x += 1 + x / 50) {
        cr_assert_float_eq(fixed_log((fixed)x) * unit, log((double)x * unit), unit);
        cr_assert_eq(fixed_root((uint64_t)(x * x)), x);
        cr_assert_eq(fixed_root((uint64_t)(x * x - 1)), x - 1);
    }
}

Test(fixed, what_is_too_large_saturates)
{
    cr_assert_eq(fixed_exp(INT32_MAX), INT32_MAX);
    cr_assert_eq(fixed_root(UINT64_MAX), INT32_MAX);
    cr_assert_eq(fixed_multiply(INT32_MAX, -INT32_MAX), -INT32_MAX);
    cr_assert_eq(fixed_divide(INT32_MAX, 1), INT32_MAX);
    cr_assert_eq(fixed_from_real(1e30), INT32_MAX);
}

Test(fixed, the_gradient_of_the_network)
{
    enum {
        NUDGE = 1 << 10
    };
    struct fixed_network network;
    fixed_network_init(&network, &shape);
    fixed inputs[INPUTS];
    fixed slopes[OUTPUTS];
    fixed gradient[256];
    fill(network.parameters, network.parameter_count);
    fill(inputs, INPUTS);
    fill(slopes, OUTPUTS);
    fixed_network_forward(&network, inputs);
    for (size_t count = 3; count >= 2; count--) { /* The first sum must not leak. */
        for (size_t i = 0; i < count; i++)
            fixed_network_backward(&network, slopes);
        fixed_network_take_gradient(&network, count, gradient);
    }

    size_t large = 0;
    for (size_t i = 0; i < network.parameter_count; i++) {
        double change = 0;
        for (int side = -1; side <= 1; side += 2) {
            network.parameters[i] += side * NUDGE;
            const fixed *outputs = fixed_network_forward(&network, inputs);
            network.parameters[i] -= side * NUDGE;
            for (size_t k = 0; k < OUTPUTS; k++)
                change += side * slopes[k] * unit * outputs[k];
        }
        cr_assert_float_eq(gradient[i] * unit, change / (2 * NUDGE), 2e-3, "parameter %zu", i);
        large += fabs(gradient[i] * unit) > 0.02;
    }
    cr_assert_gt(large, 20);
    fixed_network_fini(&network);
}

Test(fixed, the_gradients_of_log_probabilities)
{
    for (size_t trial = 0; trial < 40; trial++) {
        const struct action_space *space = &spaces[trial % 2];
        fixed outputs[OUTPUTS];
        fixed draw[OUTPUTS];
        fixed gradient[OUTPUTS];
        fixed unused[OUTPUTS];
        fill(outputs, OUTPUTS);
        fixed_sample(space, outputs, &rng, draw);
        fixed_log_probability(space, outputs, draw, gradient);
        for (size_t i = 0; i < OUTPUTS; i++) {
            outputs[i] += 8192;
            fixed above = fixed_log_probability(space, outputs, draw, unused);
            outputs[i] -= 2 * 8192;
            fixed below = fixed_log_probability(space, outputs, draw, unused);
            outputs[i] += 8192;
            cr_assert_float_eq(gradient[i] * unit, (above - below) / 16384.0, 2e-3);
        }
    }
}

Test(fixed, draws_have_the_chances_that_the_outputs_give)
{
    enum {
        DRAWS = 4000
    };
    const fixed outputs[OUTPUTS] = {FIXED_ONE, 0, 0, -FIXED_ONE};
    double firsts = 0;
    double squares = 0;
    for (int i = 0; i < DRAWS; i++) {
        fixed draw[2];
        fixed_sample(&spaces[0], outputs, &rng, draw);
        firsts += *draw == 0;
        fixed_sample(&spaces[1], outputs, &rng, draw);
        squares += pow(*draw * unit - 1, 2);
    }
    cr_assert_float_eq(firsts / DRAWS, M_E / (M_E + 2 + 1 / M_E), 0.03);
    cr_assert_float_eq(sqrt(squares / DRAWS), 0.55, 0.03);
}

static double surrogate_loss(double log_ratio, double advantage)
{
    double ratio = exp(log_ratio);
    return -fmin(ratio * advantage, TG_CLAMP(ratio, 0.75, 1.25) * advantage);
}

Test(fixed, the_gradient_of_the_surrogate)
{
    for (int tenths = -6; tenths <= 6; tenths++) {
        for (int advantage = -2; advantage <= 2; advantage += 4) {
            double x = tenths / 10.0;
            double rise = surrogate_loss(x + 1e-6, advantage) - surrogate_loss(x - 1e-6, advantage);
            fixed slope =
                fixed_surrogate_slope(fixed_from_real(x), advantage * FIXED_ONE, FIXED_ONE / 4);
            cr_assert_float_eq(slope * unit, rise / 2e-6, 1e-5);
        }
    }
}

Test(fixed, narrow_activations_fit_16_bits)
{
    struct fixed_network network;
    fixed_network_init(&network, &(struct network_shape){2, {1, 1, 1}, NETWORK_RELU});
    network.parameters[0] = network.parameters[2] = FIXED_ONE;
    fixed seen = FIXED_ONE - 1;
    cr_assert_eq(*fixed_network_forward(&network, &seen), seen);

    /* With three bits to spare the range is 8, in steps of 2^-13. */
    network.is_narrow = true;
    cr_assert_eq(*fixed_network_forward(&network, &(fixed){63}), 0);
    cr_assert_eq(*fixed_network_forward(&network, &(fixed){64}), 128);
    cr_assert_eq(*fixed_network_forward(&network, &(fixed){INT32_MAX}), UINT16_MAX * 128);
    cr_assert_eq(*fixed_network_forward(&network, &(fixed){-FIXED_ONE}), 0);
    fixed_network_fini(&network);
}

Test(fixed, advantages_are_those_of_ppo)
{
    struct fixed_settings settings = {
        .env_count = 2, .rollout_steps = 12, .gamma = FIXED_ONE / 4 * 3, .lambda = FIXED_ONE / 2};
    struct fixed_model *model = fixed_model_create(&spaces[0], &shape, &settings, &rng);
    struct rollout twin;
    rollout_init(&twin, &(struct env_spec){.observation_size = 1}, 2, 12);
    for (; twin.count < twin.capacity; twin.count++) {
        size_t i = twin.count;
        fixed inputs[2 * INPUTS];
        fill(inputs, TG_COUNT(inputs));
        struct fixed_outcome outcome = {inputs + INPUTS, inputs[0], i % 7 == 3, i % 5 == 0};
        fixed_model_act(model, inputs, &rng);
        fixed_model_record(model, i, &outcome);

        struct fixed_network *critic = &model->critic.network;
        twin.values[i] = fixed_to_real(*fixed_network_forward(critic, inputs));
        twin.cut_values[i] = fixed_to_real(*fixed_network_forward(critic, inputs + INPUTS));
        twin.transitions[i] = (struct transition){0, 4 * fixed_to_real(outcome.reward),
                                                  outcome.terminated, outcome.truncated};
    }
    fixed_model_learn(model, &rng);
    rollout_estimate_advantages(&twin, 0.75F, 0.5F);
    for (size_t i = 0; i < twin.count; i++)
        cr_assert_float_eq(model->steps[i].advantage * unit, twin.advantages[i], 1e-5, "%zu", i);
    rollout_fini(&twin);
    fixed_model_destroy(model);
}

Test(fixed, adam_moves_at_its_rate_whatever_a_steady_slope_is)
{
    struct fixed_descent descent;
    fixed_descent_init(&descent, &(struct network_shape){1, {2, 1}, NETWORK_RELU});
    for (int step = 1; step <= 20; step++) {
        fixed_network_forward(&descent.network, (fixed[]){-100 * FIXED_ONE, 0});
        fixed_network_backward(&descent.network, &(fixed){FIXED_ONE});
        fixed_descent_step(&descent, 1, FIXED_ONE, FIXED_ONE / 8);
        cr_assert_float_eq(descent.gradient[0] * unit, -1, 1e-3);
        cr_assert_float_eq(descent.network.parameters[0] * unit, step / 8.0, 1e-3);
        cr_assert_eq(descent.network.parameters[1], 0);
        cr_assert_float_eq(descent.network.parameters[2] * unit, -step / 8.0, 1e-2);
    }
    fixed_descent_fini(&descent);
}
