#include "agents/rl/distributed/errand.h"

void errand_put_briefing(struct tg_buffer *out, uint64_t seed, const struct policy *policy)
{
    wire_put_count(out, seed);
    wire_put_floats(out, policy->scales, policy->spec.observation_size);
}

uint64_t errand_get_briefing(struct wire *in, struct policy *policy)
{
    uint64_t seed = wire_get_count(in);
    wire_get_floats(in, policy->scales, policy->spec.observation_size);
    return seed;
}

void errand_put_order(struct tg_buffer *out, const struct scheme *scheme,
                      const struct ppo_model *model)
{
    const struct network *policy = &model->policy->network;
    if (scheme->is_int8)
        int8_network_put(out, policy);
    else if (scheme->predictor_batch == 0)
        wire_put_floats(out, policy->parameters, policy->parameter_count);
    if (scheme->kind == SCHEME_ASYNCHRONOUS)
        wire_put_floats(out, model->critic.parameters, model->critic.parameter_count);
}

void errand_get_order(struct wire *in, const struct scheme *scheme, struct ppo_model *model,
                      struct int8_network *rounded)
{
    struct network *policy = &model->policy->network;
    if (scheme->is_int8)
        int8_network_get(rounded, in);
    else if (scheme->predictor_batch == 0)
        wire_get_floats(in, policy->parameters, policy->parameter_count);
    if (scheme->kind == SCHEME_ASYNCHRONOUS)
        wire_get_floats(in, model->critic.parameters, model->critic.parameter_count);
}

void errand_put_rollout(struct tg_buffer *out, const struct rollout *rollout,
                        const struct env_spec *spec)
{
    size_t count = rollout->count;
    tg_buffer_append(out, rollout->transitions, count * sizeof *rollout->transitions);
    wire_put_floats(out, rollout->inputs, count * spec->observation_size);
    wire_put_floats(out, rollout->reached_inputs, count * spec->observation_size);
    wire_put_floats(out, rollout->draws, count * action_width(&spec->actions));
}

void errand_append_rollout(struct rollout *queue, const struct ppo_model *model, struct wire *in)
{
    size_t input_width = model->policy->spec.observation_size;
    size_t draw_width = action_width(&model->policy->spec.actions);
    size_t first = queue->count;
    size_t count = queue->env_count * model->settings.rollout_steps;
    wire_get(in, queue->transitions + first, count * sizeof *queue->transitions);
    wire_get_floats(in, queue->inputs + first * input_width, count * input_width);
    wire_get_floats(in, queue->reached_inputs + first * input_width, count * input_width);
    wire_get_floats(in, queue->draws + first * draw_width, count * draw_width);

    queue->count += count;
    for (size_t i = queue->count - queue->env_count; i < queue->count; i++)
        queue->transitions[i].truncated = true;
}

static void put_change(struct tg_buffer *out, const struct network *network, struct wire *before)
{
    for (size_t i = 0; i < network->parameter_count; i++)
        wire_put_floats(out, &(float){network->parameters[i] - wire_get_float(before)}, 1);
}

void errand_put_change(struct tg_buffer *out, const struct ppo_model *model, struct wire order)
{
    put_change(out, &model->policy->network, &order);
    put_change(out, &model->critic, &order);
}

void errand_add_change(float *sums, const struct ppo_model *model, struct wire *in)
{
    for (size_t i = 0; i < model->gradient_count; i++)
        sums[i] += wire_get_float(in);
}
