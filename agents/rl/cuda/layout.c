#include "agents/rl/cuda/layout.h"

#include <string.h>

#include "agents/rl/envs/classic.h"
#include "agents/rl/envs/tag.h"

const char *layout_collector(const struct env_type *type)
{
    static const struct {
        const struct env_type *type;
        const char *kernel;
    } collectors[] = {
        {&classic_acrobot.type, "collect_acrobot"},
        {&classic_cartpole.type, "collect_cartpole"},
        {&classic_mountain_car.type, "collect_mountain_car"},
        {&classic_pendulum.type, "collect_pendulum"},
        {&tag_env, "collect_tag"},
    };
    for (size_t i = 0; i < TG_COUNT(collectors); i++)
        if (collectors[i].type == type)
            return collectors[i].kernel;
    return NULL;
}

static struct train_network padded_network(const struct network_shape *shape)
{
    return (struct train_network){
        .inputs = layout_padded(shape->widths[0]),
        .width = layout_padded(shape->widths[1]),
        .depth = (uint32_t)shape->layer_count - 1,
        .outputs = layout_padded(shape->widths[shape->layer_count]),
    };
}

static void describe_task(struct train_arguments *run, const struct ppo *ppo)
{
    const struct env_spec *spec = &ppo->model->policy->spec;
    const struct env_type *type = ppo->actor->env->type;
    run->observation_size = (uint32_t)spec->observation_size;
    memcpy(run->scales, spec->observation_scales, spec->observation_size * sizeof(float));
    if (type->ops == &classic_ops)
        run->step_limit = TG_CONTAINER(type, const struct classic_task, type)->step_limit;
    if (spec->actions.kind == ACTION_DISCRETE) {
        run->choices = (uint32_t)spec->actions.size;
    } else {
        run->action_low = *spec->actions.low;
        run->action_high = *spec->actions.high;
    }
}

struct train_arguments layout_arguments(const struct ppo *ppo)
{
    const struct ppo_settings *settings = &ppo->model->settings;
    struct train_network policy = padded_network(&ppo->model->policy->network.shape);
    struct train_arguments run = {
        .policy = policy,
        .span = (train_parameter_count(policy) + TRAIN_BLOCK - 1) / TRAIN_BLOCK * TRAIN_BLOCK,
        .env_count = (uint32_t)settings->env_count,
        .sample_count = (uint32_t)ppo->rollout.capacity,
        .minibatch_size = (uint32_t)settings->minibatch_size,
        .learning_rate = settings->learning_rate,
        .gamma = settings->gamma,
        .lambda = settings->lambda,
        .clip = settings->clip,
        .entropy_weight = settings->entropy_weight,
        .max_gradient_norm = settings->max_gradient_norm,
    };
    describe_task(&run, ppo);
    return run;
}

unsigned layout_shared_bytes(const struct train_arguments *run)
{
    uint32_t rows = train_layer_of(run->policy, run->policy.depth).output_row + run->policy.outputs;
    return rows * sizeof(float[TRAIN_ROW_FLOATS]);
}

static void copy(const struct network_shape *shape, const float *from, float *to, bool pads)
{
    struct train_network network = padded_network(shape);
    size_t plain = 0;
    for (uint32_t index = 0; index < shape->layer_count; index++) {
        struct train_layer layer = train_layer_of(network, index);
        size_t inputs = shape->widths[index];
        for (size_t unit = 0; unit < shape->widths[index + 1]; unit++, plain += inputs + 1) {
            size_t weights = layer.weights + unit * layer.inputs;
            size_t bias = layer.biases + unit;
            memcpy(to + (pads ? weights : plain), from + (pads ? plain : weights),
                   inputs * sizeof(float));
            to[pads ? bias : plain + inputs] = from[pads ? plain + inputs : bias];
        }
    }
}

void layout_pad(const struct network_shape *shape, const float *plain, float *padded)
{
    copy(shape, plain, padded, true);
}

void layout_unpad(const struct network_shape *shape, const float *padded, float *plain)
{
    copy(shape, padded, plain, false);
}
