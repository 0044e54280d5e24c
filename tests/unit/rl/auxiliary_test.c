#include <criterion/criterion.h>
#include <string.h>

#include "agents/rl/adam.h"
#include "agents/rl/auxiliary.h"

enum {
    STEPS = 100,
    MAX_PARAMETERS = 64
};

static struct network critic;
static struct rollout rollout;
static struct auxiliary *auxiliary;
static float gradient[MAX_PARAMETERS];

/* One step in a hundred goes from state 1 to the end, with a reward. The rest go from -1 to 1, and
 * are cut short there. */
static void start(float value_weight, float reward_weight, float gamma)
{
    struct tg_rng rng = tg_rng_seeded(1);
    network_init(&critic, &(struct network_shape){2, {1, 8, 1}, NETWORK_RELU});
    network_randomise(&critic, 1, &rng);
    rollout_init(&rollout, &(struct env_spec){.observation_size = 1}, 1, STEPS);
    for (size_t i = 0; i < STEPS; i++) {
        bool is_last = i == STEPS - 1;
        rollout.inputs[i] = is_last ? 1 : -1;
        rollout.reached_inputs[i] = 1;
        rollout.transitions[i] = (struct transition){0, is_last ? 4 : 0, is_last, !is_last};
    }
    rollout.count = STEPS;
    struct auxiliary_settings settings = {value_weight, reward_weight, 64, gamma, 0.02F};
    auxiliary = auxiliary_create(&critic, &settings);
    auxiliary_remember(auxiliary, &rollout);
}

static void finish(void)
{
    auxiliary_destroy(auxiliary);
    rollout_fini(&rollout);
    network_fini(&critic);
}

TestSuite(auxiliary, .fini = finish, .timeout = 120);

static float differentiate(uint64_t seed)
{
    struct tg_rng rng = tg_rng_seeded(seed);
    memset(gradient, 0, sizeof gradient);
    return auxiliary_differentiate(auxiliary, &rng, gradient);
}

static void check_gradient(void)
{
    size_t large = 0;
    for (size_t i = 0; i < critic.parameter_count; i++) {
        float kept = critic.parameters[i];
        critic.parameters[i] = kept + 0.004F;
        float above = differentiate(1);
        critic.parameters[i] = kept - 0.004F;
        float below = differentiate(1);
        critic.parameters[i] = kept;
        differentiate(1);
        cr_assert_float_eq(gradient[i], (above - below) / 0.008, 5e-4, "parameter %zu", i);
        large += fabsf(gradient[i]) > 0.01F;
    }
    cr_assert_gt(large, 4);
}

/* With no future in them, the targets are still of themselves. */
Test(auxiliary, the_gradient_of_value_replay)
{
    start(0.5F, 0, 0);
    check_gradient();
}

Test(auxiliary, the_gradient_of_reward_prediction)
{
    start(0, 0.5F, 0);
    for (int i = 0; i < 10; i++) { /* The head starts at zero, where it passes nothing back. */
        differentiate(1);
        auxiliary_apply(auxiliary);
    }
    check_gradient();
}

Test(auxiliary, values_look_past_a_cut_but_not_past_the_end)
{
    start(1, 0, 0.75F);
    struct adam adam;
    adam_init(&adam, critic.parameter_count);
    for (uint64_t step = 0; step < 1500; step++) {
        differentiate(step);
        adam_step(&adam, critic.parameters, gradient, 0.005F);
    }
    struct network_pass *pass = network_pass_create(&critic, 2);
    float values[2];
    network_forward(pass, (float[]){1, -1}, 2, values);
    cr_assert_float_eq(values[0], 1, 0.05);
    cr_assert_float_eq(values[1], 0.75, 0.05);
    network_pass_destroy(pass);
    adam_fini(&adam);
}

/* A critic that is all zero tells no states apart, so the head can learn only the signs' shares. */
Test(auxiliary, a_rare_reward_is_half_of_what_the_head_sees)
{
    start(0, 1, 0);
    memset(critic.parameters, 0, critic.parameter_count * sizeof(float));
    for (uint64_t step = 0; step < 500; step++) {
        differentiate(step);
        auxiliary_apply(auxiliary);
    }
    cr_assert_float_eq(differentiate(0), M_LN2, 0.01);
}
