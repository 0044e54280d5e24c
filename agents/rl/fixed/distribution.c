#include "agents/rl/fixed/distribution.h"

static const fixed min_deviation = FIXED_ONE / 20;

fixed fixed_normal(struct tg_rng *rng)
{
    fixed sum = -6 * FIXED_ONE;
    for (int i = 0; i < 12; i++)
        sum += (fixed)tg_rng_below(rng, FIXED_ONE + 1);
    return sum;
}

static fixed log_sum_exp(const fixed *logits, size_t size)
{
    fixed largest = logits[0];
    for (size_t i = 1; i < size; i++)
        largest = TG_MAX(largest, logits[i]);
    fixed sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = fixed_add(sum, fixed_exp(fixed_add(logits[i], -largest)));
    return fixed_add(largest, fixed_log(sum));
}

static fixed categorical_sample(const fixed *logits, size_t size, struct tg_rng *rng)
{
    fixed log_total = log_sum_exp(logits, size);
    fixed rest = (fixed)tg_rng_below(rng, FIXED_ONE);
    size_t choice = 0;
    for (; choice + 1 < size; choice++) {
        rest -= fixed_exp(fixed_add(logits[choice], -log_total));
        if (rest < 0)
            break;
    }
    return (fixed)choice;
}

static fixed categorical_log_probability(const fixed *logits, size_t size, size_t choice,
                                         fixed *gradient)
{
    fixed log_total = log_sum_exp(logits, size);
    for (size_t i = 0; i < size; i++)
        gradient[i] = (i == choice ? FIXED_ONE : 0) - fixed_exp(fixed_add(logits[i], -log_total));
    return fixed_add(logits[choice], -log_total);
}

static fixed sigmoid(fixed x)
{
    return fixed_divide(FIXED_ONE, fixed_add(FIXED_ONE, fixed_exp(-x)));
}

static fixed normal_log_probability(const fixed *outputs, size_t size, const fixed *draw,
                                    fixed *gradient)
{
    int64_t sum = 0;
    for (size_t i = 0; i < size; i++) {
        fixed squashed = sigmoid(outputs[size + i]);
        fixed deviation = min_deviation + squashed;
        fixed z = fixed_divide(fixed_add(draw[i], -outputs[i]), deviation);
        fixed z_squared = fixed_multiply(z, z);
        sum -= z_squared / 2 + fixed_log(deviation);

        fixed by_deviation = fixed_divide(z_squared - FIXED_ONE, deviation);
        gradient[i] = fixed_divide(z, deviation);
        gradient[size + i] =
            fixed_multiply(by_deviation, fixed_multiply(squashed, FIXED_ONE - squashed));
    }
    return fixed_saturate(sum);
}

void fixed_sample(const struct action_space *space, const fixed *outputs, struct tg_rng *rng,
                  fixed *draw)
{
    if (space->kind == ACTION_DISCRETE) {
        *draw = categorical_sample(outputs, space->size, rng);
        return;
    }
    for (size_t i = 0; i < space->size; i++) {
        fixed deviation = min_deviation + sigmoid(outputs[space->size + i]);
        draw[i] = fixed_add(outputs[i], fixed_multiply(deviation, fixed_normal(rng)));
    }
}

fixed fixed_log_probability(const struct action_space *space, const fixed *outputs,
                            const fixed *draw, fixed *gradient)
{
    if (space->kind == ACTION_DISCRETE)
        return categorical_log_probability(outputs, space->size, (size_t)*draw, gradient);
    return normal_log_probability(outputs, space->size, draw, gradient);
}
