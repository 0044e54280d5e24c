#include "agents/rl/conversion.h"

#include <errno.h>
#include <string.h>

#include "agents/rl/calibration.h"
#include "agents/rl/fixed/network.h"
#include "agents/rl/spiking.h"
#include "agents/rl/ternary.h"
#include "common/alloc.h"

const char *const form_names[FORM_COUNT] = {
    [FORM_FP32] = "fp32",     [FORM_FIXED] = "fixed",     [FORM_TERNARY] = "ternary",
    [FORM_BINARY] = "binary", [FORM_SPIKING] = "spiking",
};

/* What to play. */
struct match {
    const struct policy *policy;
    const struct env_type *type;
    const struct evaluation_plan *plan;
};

static enum weight_kind weights_of(enum form form)
{
    if (form == FORM_TERNARY)
        return WEIGHTS_TERNARY;
    return form == FORM_BINARY ? WEIGHTS_BINARY : WEIGHTS_FLOAT;
}

int conversion_check(enum form form, enum network_activation activation, size_t hidden_layers,
                     struct tg_error *err)
{
    if (form != FORM_FP32 && (activation != NETWORK_RELU || hidden_layers == 0))
        return tg_fail(err, EINVAL, "--as %s needs hidden layers of ReLUs, as --algo ppo trains",
                       form_names[form]);
    return weights_check(weights_of(form), hidden_layers, err);
}

static void count_wide_layer(size_t inputs, size_t units, struct conversion *result)
{
    result->bytes += (inputs + 1) * units * sizeof(float);
    result->multiplications += (double)(inputs * units);
    result->additions += (double)(inputs * units);
}

/* A unit adds or subtracts its inputs, and multiplies once, by the layer's scale. */
static void count_rounded_layer(const float *rows, size_t inputs, size_t units,
                                enum weight_kind kind, struct conversion *result)
{
    size_t bits = kind == WEIGHTS_TERNARY ? 2 : 1;
    result->bytes += (inputs * units * bits + 7) / 8 + (units + 1) * sizeof(float);
    result->multiplications += (double)units;
    for (size_t unit = 0; unit < units; unit++, rows += inputs + 1) {
        for (size_t i = 0; i < inputs; i++)
            result->additions += rows[i] != 0;
    }
}

static void count_network(const struct network *network, enum weight_kind kind,
                          struct conversion *result)
{
    const struct network_shape *shape = &network->shape;
    const float *rows = network->parameters;
    for (size_t layer = 0; layer < shape->layer_count; layer++) {
        size_t inputs = shape->widths[layer];
        size_t units = shape->widths[layer + 1];
        if (kind != WEIGHTS_FLOAT && weights_are_rounded(shape, layer))
            count_rounded_layer(rows, inputs, units, kind, result);
        else
            count_wide_layer(inputs, units, result);
        rows += network_layer_size(shape, layer);
    }
}

static int play_rounded(const struct match *match, enum weight_kind kind, struct conversion *result,
                        struct tg_error *err)
{
    const struct network *exact = &match->policy->network;
    struct policy *rounded = policy_create(&match->policy->spec, &exact->shape);
    weights_round(&rounded->network, kind, exact->parameters);
    count_network(&rounded->network, kind, result);
    int status = evaluate_policy(rounded, match->type, match->plan, &result->evaluation, err);
    policy_destroy(rounded);
    return status;
}

struct fixed_player {
    struct fixed_network network;
    fixed *inputs;
};

static void forward_fixed(void *context, const float *inputs, float *outputs)
{
    struct fixed_player *player = context;
    const struct network_shape *shape = &player->network.shape;
    for (size_t i = 0; i < shape->widths[0]; i++)
        player->inputs[i] = fixed_from_real(inputs[i]);
    const fixed *results = fixed_network_forward(&player->network, player->inputs);
    for (size_t i = 0; i < network_output_count(shape); i++)
        outputs[i] = fixed_to_real(results[i]);
}

static int play_fixed(const struct match *match, const float *largest, struct conversion *result,
                      struct tg_error *err)
{
    const struct network *exact = &match->policy->network;
    struct fixed_player player = {.inputs = tg_calloc(exact->shape.widths[0], sizeof(fixed))};
    fixed_network_init(&player.network, &exact->shape);
    for (size_t i = 0; i < exact->parameter_count; i++)
        player.network.parameters[i] = fixed_from_real(exact->parameters[i]);
    for (size_t layer = 0; layer < exact->shape.layer_count; layer++)
        player.network.largest[layer] = fixed_from_real(largest[layer]);
    player.network.is_narrow = true;

    count_network(exact, WEIGHTS_FLOAT, result);
    int status = evaluate_stand_in(match->policy, forward_fixed, &player, match->type, match->plan,
                                   &result->evaluation, err);
    fixed_network_fini(&player.network);
    free(player.inputs);
    return status;
}

static void forward_spiking(void *context, const float *inputs, float *outputs)
{
    spiking_forward(context, inputs, outputs);
}

/* The first layer's currents are worked out once. Then every neuron adds its current on each tick,
 * and one that fires subtracts its threshold. */
static void count_spiking(const struct spiking_network *spiking, struct conversion *result)
{
    const struct network_shape *shape = &spiking->network->shape;
    double steps = (double)result->evaluation.steps;
    result->bytes = (spiking->network->parameter_count + shape->layer_count - 1) * sizeof(float);
    result->spikes = (double)spiking->spikes / steps;
    result->synaptic_operations = (double)spiking->synaptic_operations / steps;
    result->multiplications = (double)(shape->widths[0] * shape->widths[1]);
    result->additions = result->multiplications + result->spikes + result->synaptic_operations;
    for (size_t level = 1; level <= shape->layer_count; level++)
        result->additions += (double)(spiking->ticks * shape->widths[level]);
    memcpy(result->thresholds, spiking->thresholds, sizeof result->thresholds);
}

static int play_spiking(const struct match *match, const float *largest, size_t ticks,
                        struct conversion *result, struct tg_error *err)
{
    struct spiking_network spiking;
    spiking_init(&spiking, &match->policy->network, largest, ticks);
    int status = evaluate_stand_in(match->policy, forward_spiking, &spiking, match->type,
                                   match->plan, &result->evaluation, err);
    if (status == 0)
        count_spiking(&spiking, result);
    spiking_fini(&spiking);
    return status;
}

int conversion_evaluate(const struct policy *policy, enum form form, size_t ticks,
                        const struct env_type *type, const struct evaluation_plan *plan,
                        struct conversion *result, struct tg_error *err)
{
    struct match match = {policy, type, plan};
    *result = (struct conversion){0};
    if (form != FORM_FIXED && form != FORM_SPIKING)
        return play_rounded(&match, weights_of(form), result, err);

    struct calibration calibration;
    if (calibration_init(&calibration, policy, type, CALIBRATION_STEPS, err) < 0)
        return -1;
    int status = form == FORM_FIXED ? play_fixed(&match, calibration.layers, result, err)
                                    : play_spiking(&match, calibration.layers, ticks, result, err);
    calibration_fini(&calibration);
    return status;
}
