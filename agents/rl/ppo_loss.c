#include "agents/rl/ppo_loss.h"

#include "agents/rl/distribution.h"
#include "common/macros.h"

struct minibatch minibatch_at(const struct rollout *rollout, size_t first, size_t size)
{
    size_t count = TG_MIN(size, rollout->count - first);
    return (struct minibatch){
        .rollout = rollout, .indices = rollout->order + first, .count = count};
}

struct advantage_sums ppo_sum_advantages(const struct minibatch *batch)
{
    struct advantage_sums sums = {0};
    for (size_t i = 0; i < batch->count; i++)
        advantage_add(&sums, batch->rollout->advantages[batch->indices[i]]);
    return sums;
}

float ppo_policy_loss(const struct minibatch *batch, const struct action_space *space, float clip,
                      const float *outputs, float *gradient)
{
    const struct rollout *rollout = batch->rollout;
    const struct distribution *distribution = distribution_for(space);
    size_t width = distribution_output_count(space);
    struct spread spread =
        advantage_spread(batch->whole ? *batch->whole : ppo_sum_advantages(batch));
    float total = 0;

    for (size_t i = 0; i < batch->count; i++) {
        size_t index = batch->indices[i];
        const float *draw = rollout->draws + index * action_width(space);
        float *row = gradient + i * width;
        float log_probability =
            distribution->log_probability(outputs + i * width, space->size, draw, row);

        float ratio = expf(log_probability - rollout->transitions[index].log_probability);
        float advantage = (rollout->advantages[index] - spread.mean) / spread.deviation;
        float gain = ratio * advantage;
        float clipped_gain = TG_CLAMP(ratio, 1 - clip, 1 + clip) * advantage;
        total -= TG_MIN(gain, clipped_gain);

        /* The ratio is its own derivative by the log-probability. */
        float slope = gain <= clipped_gain ? -gain / (float)batch->count : 0;
        for (size_t j = 0; j < width; j++)
            row[j] *= slope;
    }
    return total / (float)batch->count;
}

float ppo_entropy_loss(size_t count, const struct action_space *space, float weight,
                       const float *outputs, float *gradient)
{
    size_t width = distribution_output_count(space);
    float factor = -weight / (float)count;
    float total = 0;
    for (size_t i = 0; i < count; i++)
        total += distribution_for(space)->entropy(outputs + i * width, space->size, factor,
                                                  gradient + i * width);
    return factor * total;
}

float ppo_value_loss(const struct minibatch *batch, const float *values, float *gradient)
{
    const struct rollout *rollout = batch->rollout;
    float total = 0;
    for (size_t i = 0; i < batch->count; i++) {
        size_t index = batch->indices[i];
        float error = values[i] - (rollout->values[index] + rollout->advantages[index]);
        total += error * error / 2;
        gradient[i] = error / (float)batch->count;
    }
    return total / (float)batch->count;
}
