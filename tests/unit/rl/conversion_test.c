#include <criterion/criterion.h>

#include "agents/rl/spiking.h"
#include "agents/rl/ternary.h"
#include "common/macros.h"

TestSuite(conversion, .timeout = 120);

Test(conversion, only_the_weights_between_hidden_layers_are_rounded)
{
    /* The middle layer's mean magnitude is 2, so ternary weights start at 1.4. */
    const float exact[] = {0.1F, 7, 9, 7, /**/ 1.25F, -1.5F, 7, -0.75F, 4.5F, 7, /**/ 0.1F, 9, 7};
    const float ternary[] = {0.1F, 7, 9, 7, /**/ 0, -3, 7, 0, 3, 7, /**/ 0.1F, 9, 7};
    const float binary[] = {0.1F, 7, 9, 7, /**/ 2, -2, 7, -2, 2, 7, /**/ 0.1F, 9, 7};
    const float *wanted[] = {exact, ternary, binary};
    struct network network;
    network_init(&network, &(struct network_shape){3, {1, 2, 2, 1}, NETWORK_RELU});
    for (enum weight_kind kind = WEIGHTS_FLOAT; kind <= WEIGHTS_BINARY; kind++) {
        weights_round(&network, kind, exact);
        cr_assert_arr_eq(network.parameters, wanted[kind], sizeof exact);
        weights_round(&network, kind, wanted[kind]);
        cr_assert_arr_eq(network.parameters, wanted[kind], sizeof exact);
    }
    network_fini(&network);
}

Test(conversion, a_neuron_fires_at_the_nearest_rate_and_spikes_are_counted)
{
    float parameters[] = {1, 0, /**/ 3, 1, -1, 0};
    struct network network = {{2, {1, 1, 2}, NETWORK_RELU}, TG_COUNT(parameters), parameters};
    struct spiking_network spiking;
    spiking_init(&spiking, &network, (float[]){2}, 8);

    const float inputs[] = {-1, 0.7F, 0.8F, 5};
    const float rounded[] = {0, 0.75F, 0.75F, 2};
    for (size_t i = 0; i < TG_COUNT(inputs); i++) {
        float outputs[2];
        spiking_forward(&spiking, &inputs[i], outputs);
        cr_assert(outputs[0] == 3 * rounded[i] + 1 && outputs[1] == -rounded[i], "input %zu", i);
    }
    cr_assert_eq(spiking.spikes, 0 + 3 + 3 + 8);
    cr_assert_eq(spiking.synaptic_operations, 2 * spiking.spikes);
    spiking_fini(&spiking);
}

Test(conversion, with_many_ticks_spikes_give_the_outputs_of_the_network)
{
    struct tg_rng rng = tg_rng_seeded(1);
    struct network network;
    network_init(&network, &(struct network_shape){4, {2, 9, 7, 8, 3}, NETWORK_RELU});
    for (size_t i = 0; i < network.parameter_count; i++)
        network.parameters[i] = (float)tg_rng_normal(&rng) / 2;
    struct network_pass *pass = network_pass_create(&network, 1);
    const float inputs[] = {0.5F, -1};
    float wanted[3];
    float largest[3];
    network_forward(pass, inputs, 1, wanted);
    for (size_t layer = 0; layer < 3; layer++)
        largest[layer] = network_largest_output(pass, layer);

    struct spiking_network spiking;
    float outputs[3];
    spiking_init(&spiking, &network, largest, 2048);
    spiking_forward(&spiking, inputs, outputs);
    for (size_t i = 0; i < 3; i++)
        cr_assert_float_eq(outputs[i], wanted[i], 0.01);
    spiking_fini(&spiking);
    network_pass_destroy(pass);
    network_fini(&network);
}
