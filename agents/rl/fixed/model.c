#include "agents/rl/fixed/model.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "agents/rl/fixed/distribution.h"
#include "agents/rl/rollout.h"
#include "common/alloc.h"

static size_t input_width(const struct fixed_model *model)
{
    return model->policy.network.shape.widths[0];
}

static size_t output_width(const struct fixed_model *model)
{
    return network_output_count(&model->policy.network.shape);
}

struct fixed_model *fixed_model_create(const struct action_space *space,
                                       const struct network_shape *shape,
                                       const struct fixed_settings *settings, struct tg_rng *rng)
{
    struct fixed_model *model = TG_NEW(struct fixed_model);
    model->settings = *settings;
    model->space = space;

    struct network_shape critic_shape = *shape;
    critic_shape.widths[shape->layer_count] = 1;
    fixed_descent_init(&model->policy, shape);
    fixed_descent_init(&model->critic, &critic_shape);
    fixed_network_randomise(&model->policy.network, FIXED_ONE / 100, rng);
    fixed_network_randomise(&model->critic.network, FIXED_ONE, rng);
    model->output_gradient = tg_calloc(output_width(model), sizeof(fixed));

    model->capacity = settings->env_count * settings->rollout_steps;
    model->steps = tg_calloc(model->capacity, sizeof *model->steps);
    model->inputs = tg_calloc(model->capacity * input_width(model), sizeof(fixed));
    model->draws = tg_calloc(model->capacity * action_width(space), sizeof(fixed));
    model->order = tg_calloc(model->capacity, sizeof *model->order);
    return model;
}

void fixed_model_destroy(struct fixed_model *model)
{
    if (!model)
        return;
    fixed_descent_fini(&model->policy);
    fixed_descent_fini(&model->critic);
    free(model->output_gradient);
    free(model->steps);
    free(model->inputs);
    free(model->draws);
    free(model->order);
    free(model);
}

void fixed_model_checkpoint(struct fixed_model *model, struct checkpoint *checkpoint,
                            bool has_episodes)
{
    fixed_descent_checkpoint(&model->policy, checkpoint, "fixed_policy");
    fixed_descent_checkpoint(&model->critic, checkpoint, "fixed_critic");

    uint64_t count = has_episodes ? model->count : 0;
    CHECKPOINT_VALUE(checkpoint, "rollout", "count", &count);
    if (count > model->capacity || count % model->settings.env_count != 0) {
        tg_error_set(&checkpoint->failure, EINVAL, "its rollout has another size");
        return;
    }
    size_t steps = (size_t)count;
    if (checkpoint->is_loading)
        model->count = steps;
    checkpoint_field(checkpoint, "rollout", "steps", model->steps, steps * sizeof *model->steps);
    checkpoint_field(checkpoint, "rollout", "inputs", model->inputs,
                     steps * input_width(model) * sizeof(fixed));
    checkpoint_field(checkpoint, "rollout", "draws", model->draws,
                     steps * action_width(model->space) * sizeof(fixed));
}

const fixed *fixed_model_act(struct fixed_model *model, const fixed *inputs, struct tg_rng *rng)
{
    assert(model->count < model->capacity);
    size_t index = model->count++;
    fixed *draw = model->draws + index * action_width(model->space);
    memcpy(model->inputs + index * input_width(model), inputs, input_width(model) * sizeof(fixed));

    const fixed *outputs = fixed_network_forward(&model->policy.network, inputs);
    fixed_sample(model->space, outputs, rng, draw);
    struct fixed_step *step = &model->steps[index];
    step->log_probability =
        fixed_log_probability(model->space, outputs, draw, model->output_gradient);
    step->value = *fixed_network_forward(&model->critic.network, inputs);
    return draw;
}

void fixed_model_record(struct fixed_model *model, size_t index,
                        const struct fixed_outcome *outcome)
{
    struct fixed_step *step = &model->steps[index];
    bool is_cut = outcome->truncated || index + model->settings.env_count >= model->capacity;
    step->goes_on = !outcome->terminated && !is_cut;
    step->advantage = fixed_add(outcome->reward, -step->value);
    if (is_cut && !outcome->terminated) {
        fixed future = *fixed_network_forward(&model->critic.network, outcome->reached_inputs);
        step->advantage = fixed_add(step->advantage, fixed_multiply(model->settings.gamma, future));
    }
}

static void complete_advantages(struct fixed_model *model)
{
    const struct fixed_settings *settings = &model->settings;
    for (size_t i = model->count - settings->env_count; i-- > 0;) {
        struct fixed_step *step = &model->steps[i];
        const struct fixed_step *next = step + settings->env_count;
        if (!step->goes_on)
            continue;
        fixed future = fixed_add(next->value, fixed_multiply(settings->lambda, next->advantage));
        step->advantage = fixed_add(step->advantage, fixed_multiply(settings->gamma, future));
    }
}

struct spread {
    fixed mean;
    fixed deviation; /* never zero */
};

static struct spread spread_of_advantages(const struct fixed_model *model, const uint32_t *indices,
                                          size_t count)
{
    assert(count > 0);
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += model->steps[indices[i]].advantage;
    fixed mean = (fixed)(total / (int64_t)count);

    uint64_t variance = 0; /* Each term is divided, or the sum could overflow. */
    for (size_t i = 0; i < count; i++) {
        int64_t distance = fixed_add(model->steps[indices[i]].advantage, -mean);
        variance += (uint64_t)(distance * distance) / count;
    }
    return (struct spread){mean, fixed_add(fixed_root(variance), 1)};
}

fixed fixed_surrogate_slope(fixed log_ratio, fixed advantage, fixed clip)
{
    fixed ratio = fixed_exp(log_ratio);
    bool is_clipped = advantage > 0 ? ratio > FIXED_ONE + clip : ratio < FIXED_ONE - clip;
    return is_clipped ? 0 : -fixed_multiply(ratio, advantage);
}

static void differentiate_policy(struct fixed_model *model, size_t index, struct spread spread)
{
    const struct fixed_step *step = &model->steps[index];
    const fixed *inputs = model->inputs + index * input_width(model);
    const fixed *draw = model->draws + index * action_width(model->space);
    const fixed *outputs = fixed_network_forward(&model->policy.network, inputs);
    fixed *gradient = model->output_gradient;

    fixed log_probability = fixed_log_probability(model->space, outputs, draw, gradient);
    fixed log_ratio = fixed_add(log_probability, -step->log_probability);
    fixed advantage = fixed_divide(fixed_add(step->advantage, -spread.mean), spread.deviation);
    fixed slope = fixed_surrogate_slope(log_ratio, advantage, model->settings.clip);
    for (size_t i = 0; i < output_width(model); i++)
        gradient[i] = fixed_multiply(gradient[i], slope);
    fixed_network_backward(&model->policy.network, gradient);
}

static void differentiate_critic(struct fixed_model *model, size_t index)
{
    const struct fixed_step *step = &model->steps[index];
    const fixed *inputs = model->inputs + index * input_width(model);
    fixed value = *fixed_network_forward(&model->critic.network, inputs);
    fixed error = fixed_add(value, -fixed_add(step->value, step->advantage));
    fixed_network_backward(&model->critic.network, &error);
}

static void learn_minibatch(struct fixed_model *model, const uint32_t *indices, size_t count)
{
    const struct fixed_settings *settings = &model->settings;
    struct spread spread = spread_of_advantages(model, indices, count);
    for (size_t i = 0; i < count; i++)
        differentiate_policy(model, indices[i], spread);
    for (size_t i = 0; i < count; i++)
        differentiate_critic(model, indices[i]);
    fixed_descent_step(&model->policy, count, settings->max_gradient_norm, settings->learning_rate);
    fixed_descent_step(&model->critic, count, settings->max_gradient_norm, settings->learning_rate);
}

void fixed_model_learn(struct fixed_model *model, struct tg_rng *rng)
{
    size_t size = model->settings.minibatch_size;
    assert(model->count == model->capacity);
    complete_advantages(model);
    for (size_t epoch = 0; epoch < model->settings.epochs; epoch++) {
        shuffle_indices(model->order, model->count, rng);
        for (size_t first = 0; first < model->count; first += size)
            learn_minibatch(model, model->order + first, TG_MIN(size, model->count - first));
    }
    model->count = 0;
}
