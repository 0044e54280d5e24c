#include <criterion/criterion.h>

#include "agents/rl/distribution.h"

enum {
    DRAWS = 20000
};

static struct tg_rng rng;

TestSuite(distribution, .timeout = 120);

Test(distribution, choices_are_drawn_as_often_as_their_probabilities_say)
{
    const struct distribution *categorical =
        distribution_for(&(struct action_space){ACTION_DISCRETE, .size = 3});
    const double chances[] = {0.2, 0.7, 0.1};
    const float logits[] = {500 + logf(2), 500 + logf(7), 500}; /* too large for a plain exp() */
    double counts[3] = {0};
    float draw;
    for (int i = 0; i < DRAWS; i++) {
        categorical->sample(logits, 3, &rng, &draw);
        counts[(int)draw]++;
    }
    for (int i = 0; i < 3; i++) {
        draw = (float)i;
        cr_assert_float_eq(counts[i] / DRAWS, chances[i], 0.01);
        cr_assert_float_eq(expf(categorical->log_probability(logits, 3, &draw, NULL)), chances[i],
                           1e-4);
    }
    categorical->most_likely(logits, 3, &draw);
    cr_assert_eq(draw, 1);
}

Test(distribution, continuous_draws_follow_their_density)
{
    const struct distribution *normal =
        distribution_for(&(struct action_space){ACTION_CONTINUOUS, .size = 1});
    const float outputs[] = {0.3F, -1};
    const float bin_width = 0.1F;
    double counts[8] = {0};
    for (int i = 0; i < DRAWS; i++) {
        float draw;
        normal->sample(outputs, 1, &rng, &draw);
        if (draw >= 0 && draw < 8 * bin_width)
            counts[(int)(draw / bin_width)]++;
    }
    for (int bin = 0; bin < 8; bin++) {
        float middle = ((float)bin + 0.5F) * bin_width;
        float density = expf(normal->log_probability(outputs, 1, &middle, NULL));
        cr_assert_float_eq(counts[bin] / DRAWS, density * bin_width, 0.007);
    }
}

Test(distribution, actions_are_scaled_into_their_bounds)
{
    struct action_space space = {ACTION_CONTINUOUS, 3, (float[]){0, -2, -2}, (float[]){10, 2, 2}};
    float action[3];
    distribution_action(&space, (float[]){0.5F, -3, 3}, action);
    cr_assert(action[0] == 7.5F && action[1] == -2 && action[2] == 2);
}
