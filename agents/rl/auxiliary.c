/* The losses run on a copy of the critic with more outputs: the value, and a logit for each sign.
 * Parameters go unit by unit, so the critic's are the start of the copy's, and the head the rest.
 */
#include "agents/rl/auxiliary.h"

#include <string.h>

#include "agents/rl/adam.h"
#include "agents/rl/distribution.h"
#include "agents/rl/replay.h"
#include "common/alloc.h"
#include "common/macros.h"

enum {
    SIGNS = 3,
    OUTPUTS = 1 + SIGNS,
    /* Older steps would teach the values of a policy that is no more. */
    REMEMBERED_STEPS = 4096,
};

struct auxiliary {
    struct auxiliary_settings settings;
    const struct network *critic;
    struct network headed;
    struct network_pass *pass;
    struct adam head_adam;

    struct replay recent;
    struct replay by_sign[SIGNS];

    struct experience *batch;
    float *inputs;
    float *outputs;
    float *output_gradient;
    float *targets;
    float *gradient; /* by the parameters of `headed` */
};

static void start_replay(struct replay *replay, size_t observation_size)
{
    replay_init(replay, observation_size);
    replay->capacity = TG_MIN(replay->capacity, (size_t)REMEMBERED_STEPS);
}

struct auxiliary *auxiliary_create(const struct network *critic,
                                   const struct auxiliary_settings *settings)
{
    struct network_shape shape = critic->shape;
    shape.widths[shape.layer_count] = OUTPUTS;
    size_t count = settings->batch_size;

    struct auxiliary *auxiliary = TG_NEW(struct auxiliary);
    auxiliary->settings = *settings;
    auxiliary->critic = critic;
    network_init(&auxiliary->headed, &shape);
    auxiliary->pass = network_pass_create(&auxiliary->headed, count);
    adam_init(&auxiliary->head_adam, auxiliary->headed.parameter_count - critic->parameter_count);

    start_replay(&auxiliary->recent, shape.widths[0]);
    for (size_t sign = 0; sign < SIGNS; sign++)
        start_replay(&auxiliary->by_sign[sign], shape.widths[0]);

    auxiliary->batch = tg_calloc(count, sizeof *auxiliary->batch);
    auxiliary->inputs = tg_calloc(count * shape.widths[0], sizeof(float));
    auxiliary->outputs = tg_calloc(count * OUTPUTS, sizeof(float));
    auxiliary->output_gradient = tg_calloc(count * OUTPUTS, sizeof(float));
    auxiliary->targets = tg_calloc(count, sizeof(float));
    auxiliary->gradient = tg_calloc(auxiliary->headed.parameter_count, sizeof(float));
    return auxiliary;
}

void auxiliary_destroy(struct auxiliary *auxiliary)
{
    if (!auxiliary)
        return;
    network_pass_destroy(auxiliary->pass);
    network_fini(&auxiliary->headed);
    adam_fini(&auxiliary->head_adam);
    replay_fini(&auxiliary->recent);
    for (size_t sign = 0; sign < SIGNS; sign++)
        replay_fini(&auxiliary->by_sign[sign]);
    free(auxiliary->batch);
    free(auxiliary->inputs);
    free(auxiliary->outputs);
    free(auxiliary->output_gradient);
    free(auxiliary->targets);
    free(auxiliary->gradient);
    free(auxiliary);
}

static float *head_of(const struct auxiliary *auxiliary, float *parameters)
{
    return parameters + auxiliary->critic->parameter_count;
}

void auxiliary_checkpoint(struct auxiliary *auxiliary, struct checkpoint *checkpoint)
{
    static const char *const parts[SIGNS] = {"negative_replay", "zero_replay", "positive_replay"};
    checkpoint_floats(checkpoint, "reward_head", "parameters",
                      head_of(auxiliary, auxiliary->headed.parameters), auxiliary->head_adam.count);
    adam_checkpoint(&auxiliary->head_adam, checkpoint, "reward_head");
    replay_checkpoint(&auxiliary->recent, checkpoint, "replay");
    for (size_t sign = 0; sign < SIGNS; sign++)
        replay_checkpoint(&auxiliary->by_sign[sign], checkpoint, parts[sign]);
}

static size_t sign_of(float reward)
{
    return (size_t)(reward >= 0) + (size_t)(reward > 0);
}

void auxiliary_remember(struct auxiliary *auxiliary, const struct rollout *rollout)
{
    size_t width = auxiliary->recent.observation_size;
    for (size_t i = 0; i < rollout->count; i++) {
        struct experience step = {
            .before = rollout->inputs + i * width,
            .after = rollout->reached_inputs + i * width,
            .reward = rollout->transitions[i].reward,
            .terminated = rollout->transitions[i].terminated,
        };
        replay_add(&auxiliary->recent, &step);
        replay_add(&auxiliary->by_sign[sign_of(step.reward)], &step);
    }
}

enum moment {
    BEFORE,
    AFTER
};

static void run_batch(struct auxiliary *auxiliary, enum moment moment)
{
    size_t width = auxiliary->recent.observation_size;
    size_t count = auxiliary->settings.batch_size;
    for (size_t i = 0; i < count; i++) {
        const struct experience *step = &auxiliary->batch[i];
        memcpy(auxiliary->inputs + i * width, moment == BEFORE ? step->before : step->after,
               width * sizeof(float));
    }
    network_forward(auxiliary->pass, auxiliary->inputs, count, auxiliary->outputs);
    memset(auxiliary->output_gradient, 0, count * OUTPUTS * sizeof(float));
}

static void add_gradient(struct auxiliary *auxiliary, float *gradient)
{
    network_backward(auxiliary->pass, auxiliary->output_gradient, auxiliary->gradient);
    for (size_t i = 0; i < auxiliary->critic->parameter_count; i++)
        gradient[i] += auxiliary->gradient[i];
}

/* Rewards are scaled as in rollout_estimate_advantages(). */
static float replay_values(struct auxiliary *auxiliary, struct tg_rng *rng, float *gradient)
{
    const struct auxiliary_settings *settings = &auxiliary->settings;
    for (size_t i = 0; i < settings->batch_size; i++)
        auxiliary->batch[i] = replay_draw(&auxiliary->recent, rng);
    run_batch(auxiliary, AFTER);
    for (size_t i = 0; i < settings->batch_size; i++) {
        const struct experience *step = &auxiliary->batch[i];
        float future = step->terminated ? 0 : auxiliary->outputs[i * OUTPUTS];
        auxiliary->targets[i] = (1 - settings->gamma) * step->reward + settings->gamma * future;
    }

    run_batch(auxiliary, BEFORE);
    float share = settings->value_weight / (float)settings->batch_size;
    float loss = 0;
    for (size_t i = 0; i < settings->batch_size; i++) {
        float error = auxiliary->outputs[i * OUTPUTS] - auxiliary->targets[i];
        loss += share * error * error / 2;
        auxiliary->output_gradient[i * OUTPUTS] = share * error;
    }
    add_gradient(auxiliary, gradient);
    return loss;
}

/* Returns false while all rewards have had one sign, when there is nothing to predict. */
static bool draw_each_sign(struct auxiliary *auxiliary, struct tg_rng *rng)
{
    const struct replay *seen[SIGNS];
    size_t seen_count = 0;
    for (size_t sign = 0; sign < SIGNS; sign++) {
        if (auxiliary->by_sign[sign].added > 0)
            seen[seen_count++] = &auxiliary->by_sign[sign];
    }
    if (seen_count < 2)
        return false;
    for (size_t i = 0; i < auxiliary->settings.batch_size; i++)
        auxiliary->batch[i] = replay_draw(seen[i % seen_count], rng);
    return true;
}

static float predict_rewards(struct auxiliary *auxiliary, float *gradient)
{
    static const struct action_space signs = {ACTION_DISCRETE, .size = SIGNS};
    const struct auxiliary_settings *settings = &auxiliary->settings;
    run_batch(auxiliary, BEFORE);
    float share = settings->reward_weight / (float)settings->batch_size;
    float loss = 0;
    for (size_t i = 0; i < settings->batch_size; i++) {
        const float *logits = auxiliary->outputs + i * OUTPUTS + 1;
        float *slopes = auxiliary->output_gradient + i * OUTPUTS + 1;
        float sign = (float)sign_of(auxiliary->batch[i].reward);
        loss -= share * distribution_for(&signs)->log_probability(logits, SIGNS, &sign, slopes);
        for (size_t k = 0; k < SIGNS; k++)
            slopes[k] *= -share;
    }
    add_gradient(auxiliary, gradient);
    return loss;
}

/* Reward prediction goes last, so that the head's gradient is left for auxiliary_apply(). */
float auxiliary_differentiate(struct auxiliary *auxiliary, struct tg_rng *rng, float *gradient)
{
    const struct network *critic = auxiliary->critic;
    memcpy(auxiliary->headed.parameters, critic->parameters,
           critic->parameter_count * sizeof(float));
    float loss = 0;
    if (auxiliary->settings.value_weight > 0)
        loss += replay_values(auxiliary, rng, gradient);
    if (auxiliary->settings.reward_weight > 0 && draw_each_sign(auxiliary, rng))
        loss += predict_rewards(auxiliary, gradient);
    return loss;
}

void auxiliary_apply(struct auxiliary *auxiliary)
{
    adam_step(&auxiliary->head_adam, head_of(auxiliary, auxiliary->headed.parameters),
              head_of(auxiliary, auxiliary->gradient), auxiliary->settings.learning_rate);
}
