/* The network against plain loops, and every gradient against finite differences. */
#include <criterion/criterion.h>

#include "agents/rl/adam.h"
#include "agents/rl/distribution.h"
#include "agents/rl/ppo_loss.h"
#include "common/macros.h"

/* Sizes that leave a remainder after every kind of tile. */
enum {
    SAMPLES = 19,
    INPUTS = 3,
    OUTPUTS = 5,
    MAX_WIDTH = 16,
    MAX_PARAMETERS = 256
};

static const struct network_shape shape = {3, {INPUTS, 9, 6, OUTPUTS}, NETWORK_RELU};
static struct tg_rng rng;

TestSuite(gradient, .timeout = 120);

static void fill_normal(float *values, size_t count, double deviation)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(deviation * tg_rng_normal(&rng));
}

static void plain_forward(const double *parameter, const float *input, double *values)
{
    for (size_t i = 0; i < INPUTS; i++)
        values[i] = input[i];
    for (size_t layer = 0; layer < shape.layer_count; layer++) {
        double sums[MAX_WIDTH] = {0};
        for (size_t unit = 0; unit < shape.widths[layer + 1]; unit++) {
            for (size_t i = 0; i < shape.widths[layer]; i++)
                sums[unit] += *parameter++ * values[i];
            sums[unit] += *parameter++;
        }
        for (size_t unit = 0; unit < MAX_WIDTH; unit++)
            values[unit] = layer + 1 < shape.layer_count ? fmax(sums[unit], 0) : sums[unit];
    }
}

/* A loss whose derivatives by the outputs are `slopes`. */
static double plain_loss(const double *parameters, const float *inputs, const float *slopes)
{
    double loss = 0;
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        double values[MAX_WIDTH] = {0};
        plain_forward(parameters, inputs + sample * INPUTS, values);
        for (size_t i = 0; i < OUTPUTS; i++)
            loss += slopes[sample * OUTPUTS + i] * values[i];
    }
    return loss;
}

Test(gradient, of_the_network)
{
    struct network network;
    network_init(&network, &shape);
    fill_normal(network.parameters, network.parameter_count, 0.5);
    double parameters[MAX_PARAMETERS] = {0};
    for (size_t i = 0; i < network.parameter_count; i++)
        parameters[i] = network.parameters[i];

    /* A larger batch goes first: nothing of it may leak into the smaller one. */
    enum {
        CAPACITY = 2 * SAMPLES
    };
    float inputs[CAPACITY * INPUTS];
    float slopes[CAPACITY * OUTPUTS];
    float outputs[CAPACITY * OUTPUTS];
    float gradient[MAX_PARAMETERS];
    fill_normal(inputs, TG_COUNT(inputs), 1);
    fill_normal(slopes, TG_COUNT(slopes), 1);
    struct network_pass *pass = network_pass_create(&network, CAPACITY);
    for (size_t count = CAPACITY; count >= SAMPLES; count -= SAMPLES) {
        network_forward(pass, inputs, count, outputs);
        network_backward(pass, slopes, gradient);
    }

    for (size_t sample = 0; sample < SAMPLES; sample++) {
        double wanted[MAX_WIDTH] = {0};
        plain_forward(parameters, inputs + sample * INPUTS, wanted);
        for (size_t i = 0; i < OUTPUTS; i++)
            cr_assert_float_eq(outputs[sample * OUTPUTS + i], wanted[i], 1e-5);
    }
    for (size_t i = 0; i < network.parameter_count; i++) {
        parameters[i] = network.parameters[i] + 1e-6;
        double above = plain_loss(parameters, inputs, slopes);
        parameters[i] = network.parameters[i] - 1e-6;
        double below = plain_loss(parameters, inputs, slopes);
        parameters[i] = network.parameters[i];
        cr_assert_float_eq(gradient[i], (above - below) / 2e-6, 1e-4, "parameter %zu", i);
    }
    network_pass_destroy(pass);
    network_fini(&network);
}

typedef float loss_function(const struct minibatch *batch, const struct action_space *space,
                            const float *outputs, float *gradient);

static float policy_loss(const struct minibatch *batch, const struct action_space *space,
                         const float *outputs, float *gradient)
{
    return ppo_policy_loss(batch, space, 0.2F, outputs, gradient);
}

static float value_loss(const struct minibatch *batch, const struct action_space *space TG_UNUSED,
                        const float *outputs, float *gradient)
{
    return ppo_value_loss(batch, outputs, gradient);
}

/* It adds to the gradient of the policy's loss. */
static float loss_with_entropy(const struct minibatch *batch, const struct action_space *space,
                               const float *outputs, float *gradient)
{
    float loss = policy_loss(batch, space, outputs, gradient);
    return loss + ppo_entropy_loss(batch->count, space, 0.5F, outputs, gradient);
}

/* Makes a rollout whose probability ratios lie below, within and above the clipping range, with
 * advantages of both signs. The minibatch takes it backwards. */
static void make_rollout(struct rollout *rollout, const struct action_space *space,
                         const float *outputs, uint32_t *indices)
{
    static const float ratios[] = {0.6F, 0.9F, 1.1F, 1.5F};
    const struct distribution *distribution = distribution_for(space);
    rollout_init(rollout, &(struct env_spec){.observation_size = 1, .actions = *space}, 1, SAMPLES);
    fill_normal(rollout->values, SAMPLES, 1);
    fill_normal(rollout->advantages, SAMPLES, 1);

    for (uint32_t i = 0; i < SAMPLES; i++) {
        const float *row = outputs + i * distribution_output_count(space);
        indices[i] = SAMPLES - 1 - i;
        float *draw = rollout->draws + indices[i] * action_width(space);
        distribution->sample(row, space->size, &rng, draw);
        rollout->transitions[indices[i]].log_probability =
            distribution->log_probability(row, space->size, draw, NULL) - logf(ratios[i % 4]);
    }
}

/* Returns how many of the derivatives are exactly zero. */
static size_t check_loss(loss_function *loss, const struct action_space *space, size_t width)
{
    float outputs[SAMPLES * MAX_WIDTH];
    float gradient[SAMPLES * MAX_WIDTH];
    float unused[SAMPLES * MAX_WIDTH];
    uint32_t indices[SAMPLES];
    struct rollout rollout;
    fill_normal(outputs, TG_COUNT(outputs), 0.5);
    make_rollout(&rollout, space, outputs, indices);
    struct minibatch batch = {&rollout, indices, SAMPLES, NULL};
    loss(&batch, space, outputs, gradient);

    size_t zeros = 0;
    for (size_t i = 0; i < SAMPLES * width; i++) {
        float kept = outputs[i];
        outputs[i] = kept + 0.004F;
        float above = loss(&batch, space, outputs, unused);
        outputs[i] = kept - 0.004F;
        float below = loss(&batch, space, outputs, unused);
        outputs[i] = kept;
        cr_assert_float_eq(gradient[i], (above - below) / 0.008, 2e-4, "output %zu", i);
        zeros += gradient[i] == 0;
    }
    rollout_fini(&rollout);
    return zeros;
}

static const struct action_space discrete = {ACTION_DISCRETE, .size = 3};
static const struct action_space continuous = {ACTION_CONTINUOUS, .size = 2};

Test(gradient, of_the_discrete_policy_loss)
{
    size_t clipped = check_loss(policy_loss, &discrete, 3) / 3;
    cr_assert(clipped > 0 && clipped < SAMPLES / 2);
}

Test(gradient, of_the_continuous_policy_loss)
{
    size_t clipped = check_loss(policy_loss, &continuous, 4) / 4;
    cr_assert(clipped > 0 && clipped < SAMPLES / 2);
}

Test(gradient, of_the_entropy_bonus)
{
    cr_assert_eq(check_loss(loss_with_entropy, &discrete, 3), 0);
    check_loss(loss_with_entropy, &continuous, 4);
}

Test(gradient, of_the_value_loss)
{
    cr_assert_eq(check_loss(value_loss, &discrete, 1), 0);
}

Test(gradient, clipping_shortens_only_long_ones)
{
    float gradient[11] = {[2] = 3, [10] = -4};
    gradient_clip(gradient, 11, 6);
    cr_assert_eq(gradient[2], 3);
    gradient_clip(gradient, 11, 1);
    cr_assert_float_eq(gradient[2], 0.6, 1e-6);
    cr_assert_float_eq(gradient[10], -0.8, 1e-6);
}

Test(gradient, adam_moves_at_its_rate_whatever_a_steady_slope_is)
{
    float parameters[3] = {0};
    struct adam adam;
    adam_init(&adam, 3);
    for (int step = 1; step <= 10; step++) {
        adam_step(&adam, parameters, (float[]){1000, -0.001F, 0}, 0.1F);
        cr_assert_float_eq(parameters[0], -0.1 * step, 1e-4);
        cr_assert_float_eq(parameters[1], 0.1 * step, 1e-4);
        cr_assert_eq(parameters[2], 0);
    }
    adam_fini(&adam);
}
