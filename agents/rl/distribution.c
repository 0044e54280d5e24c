#include "agents/rl/distribution.h"

#include "common/macros.h"

static size_t index_of_largest(const float *values, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++) {
        if (values[i] > values[best])
            best = i;
    }
    return best;
}

/* The logarithm of the softmax's denominator, computed so that it cannot overflow. */
static float log_sum_exp(const float *logits, size_t size)
{
    float largest = logits[index_of_largest(logits, size)];
    float sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += expf(logits[i] - largest);
    return largest + logf(sum);
}

static void categorical_sample(const float *logits, size_t size, struct tg_rng *rng, float *draw)
{
    float log_total = log_sum_exp(logits, size);
    double rest = tg_rng_uniform(rng, 0, 1);
    size_t choice = 0;
    for (; choice + 1 < size; choice++) {
        rest -= expf(logits[choice] - log_total);
        if (rest < 0)
            break;
    }
    *draw = (float)choice;
}

static void categorical_most_likely(const float *logits, size_t size, float *draw)
{
    *draw = (float)index_of_largest(logits, size);
}

static float categorical_log_probability(const float *logits, size_t size, const float *draw,
                                         float *gradient)
{
    size_t choice = (size_t)*draw;
    float log_total = log_sum_exp(logits, size);
    for (size_t i = 0; gradient && i < size; i++)
        gradient[i] = (float)(i == choice) - expf(logits[i] - log_total);
    return logits[choice] - log_total;
}

static float categorical_entropy(const float *logits, size_t size, float factor, float *gradient)
{
    float log_total = log_sum_exp(logits, size);
    float entropy = 0;
    for (size_t i = 0; i < size; i++)
        entropy -= expf(logits[i] - log_total) * (logits[i] - log_total);
    for (size_t i = 0; i < size; i++)
        gradient[i] -= factor * expf(logits[i] - log_total) * (logits[i] - log_total + entropy);
    return entropy;
}

/* A deviation is this plus a sigmoid. It starts near a half, and can neither collapse, which would
 * make gradients explode, nor grow far past the space. */
static const float min_deviation = 0.05F;

static float sigmoid(float x)
{
    return 1 / (1 + expf(-x));
}

static void normal_sample(const float *outputs, size_t size, struct tg_rng *rng, float *draw)
{
    for (size_t i = 0; i < size; i++) {
        float deviation = min_deviation + sigmoid(outputs[size + i]);
        draw[i] = outputs[i] + deviation * (float)tg_rng_normal(rng);
    }
}

static void normal_most_likely(const float *outputs, size_t size, float *draw)
{
    for (size_t i = 0; i < size; i++)
        draw[i] = outputs[i];
}

static float normal_log_probability(const float *outputs, size_t size, const float *draw,
                                    float *gradient)
{
    float sum = 0;
    for (size_t i = 0; i < size; i++) {
        float squashed = sigmoid(outputs[size + i]);
        float deviation = min_deviation + squashed;
        float z = (draw[i] - outputs[i]) / deviation;
        sum -= z * z / 2 + logf(deviation * sqrtf(2 * (float)M_PI));
        if (gradient) {
            gradient[i] = z / deviation;
            gradient[size + i] = (z * z - 1) / deviation * squashed * (1 - squashed);
        }
    }
    return sum;
}

static float normal_entropy(const float *outputs, size_t size, float factor, float *gradient)
{
    float entropy = 0;
    for (size_t i = 0; i < size; i++) {
        float squashed = sigmoid(outputs[size + i]);
        float deviation = min_deviation + squashed;
        entropy += logf(deviation * sqrtf(2 * (float)(M_PI * M_E)));
        gradient[size + i] += factor * squashed * (1 - squashed) / deviation;
    }
    return entropy;
}

static const struct distribution distributions[] = {
    [ACTION_DISCRETE] = {1, categorical_sample, categorical_most_likely,
                         categorical_log_probability, categorical_entropy},
    [ACTION_CONTINUOUS] = {2, normal_sample, normal_most_likely, normal_log_probability,
                           normal_entropy},
};

const struct distribution *distribution_for(const struct action_space *space)
{
    return &distributions[space->kind];
}

size_t distribution_output_count(const struct action_space *space)
{
    return distribution_for(space)->outputs_per_size * space->size;
}

void distribution_action(const struct action_space *space, const float *draw, float *action)
{
    if (space->kind == ACTION_DISCRETE) {
        *action = *draw;
        return;
    }
    for (size_t i = 0; i < space->size; i++) {
        float scaled = space->low[i] + (draw[i] + 1) / 2 * (space->high[i] - space->low[i]);
        action[i] = TG_CLAMP(scaled, space->low[i], space->high[i]);
    }
}
