#include "agents/rl/hd/encoder.h"

#include <criterion/criterion.h>

static struct hd_encoder encoder;
static const struct env_spec *spec;

static void set_up(void)
{
    struct hypers hypers = {0};
    struct tg_rng rng = tg_rng_seeded(1);
    spec = &env_find("CartPole-v1")->spec;
    hd_encoder_set_defaults(spec, &hypers);
    hd_encoder_init(&encoder, spec, &hypers, &rng);
}

static void tear_down(void)
{
    hd_encoder_fini(&encoder);
}

TestSuite(hd_encoder, .init = set_up, .fini = tear_down);

static const float input[] = {0.3F, -2.5F, 0.9F, 4};

Test(hd_encoder, features_are_the_cosines_and_sines_of_the_projections)
{
    float *features = hd_allocate(&encoder, 1);
    hd_encode(&encoder, input, features);
    for (size_t row = 0; row < encoder.dimensions; row++) {
        double angle = 0;
        for (size_t i = 0; i < encoder.input_size; i++)
            angle += (double)encoder.weights[i * encoder.dimensions + row] * input[i];
        cr_assert_float_eq(features[row], cos(angle), 1e-4);
        cr_assert_float_eq(features[encoder.dimensions + row], sin(angle), 1e-4);
    }
    free(features);
}

Test(hd_encoder, a_lesson_holds_at_its_input_and_not_far_from_it)
{
    float *features = hd_allocate(&encoder, 1);
    float *readout = hd_allocate(&encoder, 1);
    float value;
    hd_encode(&encoder, input, features);
    hd_add(&encoder, readout, features, 3);
    hd_read(&encoder, readout, 1, features, &value);
    cr_assert_float_eq(value, 3, 1e-3);

    hd_encode(&encoder, (float[]){0, 0, 0, 0}, features);
    hd_read(&encoder, readout, 1, features, &value);
    cr_assert_float_eq(value, 0, 0.3);
    free(features);
    free(readout);
}

Test(hd_encoder, the_policy_gives_the_values_of_its_readouts)
{
    struct tg_rng rng = tg_rng_seeded(2);
    float *features = hd_allocate(&encoder, 1);
    float *readouts = hd_allocate(&encoder, 2);
    for (size_t i = 0; i < 2 * hd_length(&encoder); i++)
        readouts[i] = (float)(100 * tg_rng_normal(&rng));
    float values[2];
    hd_encode(&encoder, input, features);
    hd_read(&encoder, readouts, 2, features, values);

    struct policy *policy = hd_policy_create(&encoder, spec);
    hd_policy_set(policy, &encoder, readouts);
    struct network_pass *pass = network_pass_create(&policy->network, 1);
    float outputs[2];
    network_forward(pass, input, 1, outputs);
    cr_assert_float_eq(outputs[0], values[0], 1e-3);
    cr_assert_float_eq(outputs[1], values[1], 1e-3);
    network_pass_destroy(pass);
    policy_destroy(policy);
    free(features);
    free(readouts);
}
