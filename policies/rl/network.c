#include "policies/rl/network.h"

#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "common/rng.h"

enum {
    IMPORTANCE_SAMPLES = 256
};

static const struct {
    const char *name;
    const char *meaning;
    float low, high; /* its usual range */
} about[RL_INPUTS] = {
    [RL_CONSTANT] = {"constant", "always 1", 1, 1},
    [RL_LENGTH] = {"length", "the job's time against that of recent arrivals", -1.5F, 1.5F},
    [RL_WIDTH] = {"width", "how many devices or CPUs a task takes", 0, 1.5F},
    [RL_TASKS] = {"tasks", "how many tasks are ready", 0, 1},
    [RL_WAITED] = {"waited", "the wait so far against the bound", 0, 1},
    [RL_SPREAD] = {"spread", "how uncertain the estimate is", 0, 1.5F},
    [RL_UNKNOWN] = {"unknown", "whether nothing like this job has run", 0, 1},
    [RL_HANDICAP] = {"handicap", "the time here against the job's best", 0, 1.5F},
    [RL_ELSEWHERE] = {"elsewhere", "the planned end elsewhere against the end here", -1, 1.5F},
    [RL_NO_CHOICE] = {"no_choice", "whether the job can use only this class", 0, 1},
    [RL_UNTRIED] = {"untried", "whether work like this has yet to run on this class", 0, 1},
    [RL_BEST_UNTRIED] = {"best_untried", "whether it has yet to run on its best class", 0, 1},
    [RL_CLAIMED] = {"claimed", "how long the jobs ahead would keep this class", 0, 1.5F},
    [RL_CLASS_SHARE] = {"class_share", "the share of the class that a task takes", 0, 1},
    [RL_LEFT_IDLE] = {"left_idle", "how many devices the move leaves idle", -1, 0.5F},
    [RL_LEFT_IDLE_SHARE] = {"left_idle_share", "the share of the class left idle", 0, 1},
    [RL_NEXT_RELEASE] = {"next_release", "how soon more of the class comes free", -1.5F, 1},
    [RL_CLASS_HANDICAP] = {"class_handicap", "how slow the class is for arrivals", 0, 1.5F},
    [RL_IDLE_SHARE] = {"idle_share", "the idle share of the classes that the job can use", 0, 1},
    [RL_QUEUED] = {"queued", "the queue's demand against capacity", 0, 1.5F},
    [RL_QUEUED_AHEAD] = {"queued_ahead", "the demand of the smaller jobs in the queue", 0, 1},
    [RL_ARRIVING] = {"arriving", "the demand that has arrived lately", 0, 1.5F},
};

const char *rl_input_name(enum rl_input input)
{
    return about[input].name;
}

union rl_weights rl_weights_untrained(uint64_t seed)
{
    union rl_weights weights = {0};
    struct tg_rng rng = tg_rng_seeded(seed);
    for (size_t input = 0; input < RL_INPUTS; input++)
        for (size_t unit = RL_SCORES; unit < RL_ROW; unit++)
            weights.input[input][unit] = (float)(tg_rng_normal(&rng) * sqrt(2.0 / RL_INPUTS));
    return weights;
}

struct rl_scores rl_evaluate(const union rl_weights *weights, const float inputs[RL_INPUTS])
{
    float sums[RL_ROW] = {0};
    for (size_t input = 0; input < RL_INPUTS; input++)
        for (size_t unit = 0; unit < RL_ROW; unit++)
            sums[unit] += inputs[input] * weights->input[input][unit];

    struct rl_scores scores = {sums[0], sums[1]};
    for (size_t unit = 0; unit < RL_HIDDEN; unit++) {
        float activity = TG_MAX(sums[RL_SCORES + unit], 0.0F);
        scores.rank += activity * weights->output[0][unit];
        scores.gate += activity * weights->output[1][unit];
    }
    return scores;
}

static float draw_input(struct tg_rng *rng, size_t input)
{
    return (float)tg_rng_uniform(rng, about[input].low, about[input].high);
}

static void add_sample(const union rl_weights *weights, struct tg_rng *rng, double moved[RL_INPUTS])
{
    float inputs[RL_INPUTS];
    for (size_t i = 0; i < RL_INPUTS; i++)
        inputs[i] = draw_input(rng, i);
    struct rl_scores before = rl_evaluate(weights, inputs);
    for (size_t i = 0; i < RL_INPUTS; i++) {
        float kept = inputs[i];
        inputs[i] = draw_input(rng, i);
        struct rl_scores after = rl_evaluate(weights, inputs);
        moved[i] += fabsf(after.rank - before.rank) + fabsf(after.gate - before.gate);
        inputs[i] = kept;
    }
}

static int compare_importances(const void *a, const void *b)
{
    const struct rl_importance *first = a;
    const struct rl_importance *second = b;
    if (first->share != second->share)
        return first->share < second->share ? 1 : -1;
    return strcmp(first->name, second->name);
}

void rl_importances(const union rl_weights *weights, struct rl_importance list[RL_IMPORTANCES])
{
    double moved[RL_INPUTS] = {0};
    struct tg_rng rng = tg_rng_seeded(0);
    for (size_t i = 0; i < IMPORTANCE_SAMPLES; i++)
        add_sample(weights, &rng, moved);

    double total = 0;
    for (size_t i = 0; i < RL_INPUTS; i++)
        total += moved[i];
    for (size_t i = RL_CONSTANT + 1; i < RL_INPUTS; i++)
        list[i - 1] = (struct rl_importance){about[i].name, about[i].meaning,
                                             total > 0 ? moved[i] / total : 0};
    qsort(list, RL_IMPORTANCES, sizeof *list, compare_importances);
}
