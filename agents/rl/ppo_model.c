/* The policy and the critic share no weights and are clipped apart, so the size of the rewards
 * cannot drown the policy's gradient. */
#include "agents/rl/ppo_model.h"

#include <string.h>

#include "agents/rl/distribution.h"
#include "common/macros.h"

void ppo_set_shared_defaults(const struct env_spec *spec, struct hypers *hypers)
{
    hypers_set(hypers, HYPER_ENVS, (double)TG_MAX(spec->agents, 16U));
    hypers_set(hypers, HYPER_ROLLOUT, 64);
    hypers_set(hypers, HYPER_EPOCHS, 4);
    hypers_set(hypers, HYPER_MINIBATCH, 256);
    hypers_set(hypers, HYPER_WIDTH, 64);
    hypers_set(hypers, HYPER_DEPTH, 2);
    hypers_set(hypers, HYPER_LR, 0.002);
    hypers_set(hypers, HYPER_GAMMA, spec->actions.kind == ACTION_DISCRETE ? 0.99 : 0.95);
    hypers_set(hypers, HYPER_LAMBDA, 0.98);
    hypers_set(hypers, HYPER_CLIP, 0.2);
    hypers_set(hypers, HYPER_MAX_NORM, 0.5);
}

void ppo_set_defaults(const struct env_spec *spec, struct hypers *hypers)
{
    ppo_set_shared_defaults(spec, hypers);
    hypers_set(hypers, HYPER_ENTROPY, 0);
    hypers_set(hypers, HYPER_WEIGHTS, WEIGHTS_FLOAT);
    hypers_set(hypers, HYPER_VALUE_REPLAY, 0);
    hypers_set(hypers, HYPER_REWARD_PREDICTION, 0);
}

struct ppo_settings ppo_settings_from(const struct hypers *hypers)
{
    return (struct ppo_settings){
        .env_count = hypers_whole(hypers, HYPER_ENVS),
        .rollout_steps = hypers_whole(hypers, HYPER_ROLLOUT),
        .epochs = hypers_whole(hypers, HYPER_EPOCHS),
        .minibatch_size = hypers_whole(hypers, HYPER_MINIBATCH),
        .hidden_width = hypers_whole(hypers, HYPER_WIDTH),
        .hidden_layers = hypers_whole(hypers, HYPER_DEPTH),
        .learning_rate = hypers_real(hypers, HYPER_LR),
        .gamma = hypers_real(hypers, HYPER_GAMMA),
        .lambda = hypers_real(hypers, HYPER_LAMBDA),
        .clip = hypers_real(hypers, HYPER_CLIP),
        .max_gradient_norm = hypers_real(hypers, HYPER_MAX_NORM),
        /* These are zero for a learner that does not take them. */
        .entropy_weight = (float)hypers->values[HYPER_ENTROPY],
        .weights = (enum weight_kind)hypers->values[HYPER_WEIGHTS],
        .value_replay_weight = (float)hypers->values[HYPER_VALUE_REPLAY],
        .reward_prediction_weight = (float)hypers->values[HYPER_REWARD_PREDICTION],
    };
}

static void descent_init(struct descent *descent, struct network *network, size_t batch_size,
                         float *gradient)
{
    size_t output_count = batch_size * network_output_count(&network->shape);
    descent->network = network;
    descent->pass = network_pass_create(network, batch_size);
    adam_init(&descent->adam, network->parameter_count);
    descent->outputs = tg_calloc(output_count, sizeof(float));
    descent->output_gradient = tg_calloc(output_count, sizeof(float));
    descent->gradient = gradient;
}

static void descent_fini(struct descent *descent)
{
    network_pass_destroy(descent->pass);
    adam_fini(&descent->adam);
    free(descent->outputs);
    free(descent->output_gradient);
    free(descent->exact);
}

struct network_shape ppo_shape(const struct ppo_settings *settings, size_t inputs, size_t outputs)
{
    struct network_shape shape = {.layer_count = settings->hidden_layers + 1, .widths = {inputs}};
    for (size_t layer = 1; layer < shape.layer_count; layer++)
        shape.widths[layer] = settings->hidden_width;
    shape.widths[shape.layer_count] = outputs;
    return shape;
}

static void start_rounding(struct descent *descent, enum weight_kind kind)
{
    struct network *network = descent->network;
    descent->exact = tg_memdup(network->parameters, network->parameter_count * sizeof(float));
    weights_round(network, kind, descent->exact);
}

static struct auxiliary *create_auxiliary(const struct ppo_model *model)
{
    const struct ppo_settings *settings = &model->settings;
    struct auxiliary_settings own = {
        .value_weight = settings->value_replay_weight,
        .reward_weight = settings->reward_prediction_weight,
        .batch_size = (settings->minibatch_size + 3) / 4,
        .gamma = settings->gamma,
        .learning_rate = settings->learning_rate,
    };
    return auxiliary_create(&model->critic, &own);
}

struct ppo_model *ppo_model_create(const struct env_spec *spec, const struct ppo_settings *settings,
                                   struct tg_rng *rng)
{
    size_t inputs = spec->observation_size;
    struct network_shape policy_shape =
        ppo_shape(settings, inputs, distribution_output_count(&spec->actions));
    struct network_shape critic_shape = ppo_shape(settings, inputs, 1);
    struct ppo_model *model = TG_NEW(struct ppo_model);
    model->settings = *settings;

    /* The first policy prefers no action. The first critic has random preferences among states,
     * which make the policy explore where every reward is the same; with a flat critic, it rarely
     * finds Acrobot's goal. */
    model->policy = policy_create(spec, &policy_shape);
    struct network *policy = &model->policy->network;
    network_init(&model->critic, &critic_shape);
    if (rng) {
        network_randomise(policy, 0.01, rng);
        network_randomise(&model->critic, 1, rng);
    }

    model->gradient_count = policy->parameter_count + model->critic.parameter_count;
    model->gradient = tg_calloc(model->gradient_count, sizeof(float));
    descent_init(&model->policy_descent, policy, settings->minibatch_size, model->gradient);
    descent_init(&model->critic_descent, &model->critic, settings->minibatch_size,
                 model->gradient + policy->parameter_count);
    model->minibatch_inputs = tg_calloc(settings->minibatch_size * inputs, sizeof(float));
    if (settings->weights != WEIGHTS_FLOAT)
        start_rounding(&model->policy_descent, settings->weights);
    if (settings->value_replay_weight > 0 || settings->reward_prediction_weight > 0)
        model->auxiliary = create_auxiliary(model);
    return model;
}

void ppo_model_destroy(struct ppo_model *model)
{
    if (!model)
        return;
    auxiliary_destroy(model->auxiliary);
    free(model->minibatch_inputs);
    descent_fini(&model->critic_descent);
    descent_fini(&model->policy_descent);
    free(model->gradient);
    network_fini(&model->critic);
    policy_destroy(model->policy);
    free(model);
}

void ppo_model_checkpoint(struct ppo_model *model, struct checkpoint *checkpoint)
{
    policy_checkpoint(model->policy, checkpoint);
    adam_checkpoint(&model->policy_descent.adam, checkpoint, "policy");
    checkpoint_floats(checkpoint, "critic", "parameters", model->critic.parameters,
                      model->critic.parameter_count);
    adam_checkpoint(&model->critic_descent.adam, checkpoint, "critic");
    if (model->policy_descent.exact)
        checkpoint_floats(checkpoint, "policy", "exact", model->policy_descent.exact,
                          model->policy->network.parameter_count);
    if (model->auxiliary)
        auxiliary_checkpoint(model->auxiliary, checkpoint);
}

void ppo_model_assess(struct ppo_model *model, struct rollout *rollout)
{
    const struct ppo_settings *settings = &model->settings;
    struct network_pass *pass = model->critic_descent.pass;
    size_t width = model->policy->spec.observation_size;

    for (size_t first = 0; first < rollout->count; first += settings->minibatch_size) {
        size_t count = TG_MIN(settings->minibatch_size, rollout->count - first);
        network_forward(pass, rollout->inputs + first * width, count, rollout->values + first);
    }
    for (size_t i = 0; i < rollout->count; i++) {
        if (rollout_is_cut_at(rollout, i))
            network_forward(pass, rollout->reached_inputs + i * width, 1, &rollout->cut_values[i]);
    }
    rollout_estimate_advantages(rollout, settings->gamma, settings->lambda);
}

void ppo_model_differentiate(struct ppo_model *model, const struct minibatch *batch)
{
    const struct env_spec *spec = &model->policy->spec;
    size_t width = spec->observation_size;
    float *inputs = model->minibatch_inputs;
    for (size_t i = 0; i < batch->count; i++) {
        memcpy(inputs + i * width, batch->rollout->inputs + batch->indices[i] * width,
               width * sizeof(float));
    }

    struct descent *policy = &model->policy_descent;
    network_forward(policy->pass, inputs, batch->count, policy->outputs);
    ppo_policy_loss(batch, &spec->actions, model->settings.clip, policy->outputs,
                    policy->output_gradient);
    if (model->settings.entropy_weight > 0)
        ppo_entropy_loss(batch->count, &spec->actions, model->settings.entropy_weight,
                         policy->outputs, policy->output_gradient);
    network_backward(policy->pass, policy->output_gradient, policy->gradient);

    struct descent *critic = &model->critic_descent;
    network_forward(critic->pass, inputs, batch->count, critic->outputs);
    ppo_value_loss(batch, critic->outputs, critic->output_gradient);
    network_backward(critic->pass, critic->output_gradient, critic->gradient);
}

/* A step is too small to change a rounded weight, so the exact ones take it, with the gradient of
 * the rounded network (the straight-through estimator). */
static void descend(struct descent *descent, const struct ppo_settings *settings)
{
    struct network *network = descent->network;
    gradient_clip(descent->gradient, network->parameter_count, settings->max_gradient_norm);
    float *parameters = descent->exact ? descent->exact : network->parameters;
    adam_step(&descent->adam, parameters, descent->gradient, settings->learning_rate);
    if (descent->exact)
        weights_round(network, settings->weights, descent->exact);
}

void ppo_model_apply(struct ppo_model *model)
{
    descend(&model->policy_descent, &model->settings);
    descend(&model->critic_descent, &model->settings);
}

void ppo_model_learn(struct ppo_model *model, struct rollout *rollout, struct tg_rng *rng)
{
    const struct ppo_settings *settings = &model->settings;
    ppo_model_assess(model, rollout);
    if (model->auxiliary)
        auxiliary_remember(model->auxiliary, rollout);
    for (size_t epoch = 0; epoch < settings->epochs; epoch++) {
        rollout_shuffle(rollout, rng);
        for (size_t first = 0; first < rollout->count; first += settings->minibatch_size) {
            struct minibatch batch = minibatch_at(rollout, first, settings->minibatch_size);
            ppo_model_differentiate(model, &batch);
            if (model->auxiliary) {
                auxiliary_differentiate(model->auxiliary, rng, model->critic_descent.gradient);
                auxiliary_apply(model->auxiliary);
            }
            ppo_model_apply(model);
        }
    }
}
