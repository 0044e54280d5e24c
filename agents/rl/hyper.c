#include "agents/rl/hyper.h"

#include <assert.h>
#include <errno.h>
#include <strings.h>

#include "agents/rl/network.h"
#include "agents/rl/ternary.h"
#include "common/units.h"

const struct hyper_row hyper_table[HYPER_COUNT] = {
    [HYPER_ENVS] = {"envs", true, 1, 1 << 20, "how many environments are stepped together"},
    [HYPER_ROLLOUT] = {"rollout", true, 1, 1 << 16, "steps in each environment between updates"},
    [HYPER_EPOCHS] = {"epochs", true, 1, 1000, "passes over each rollout"},
    [HYPER_MINIBATCH] = {"minibatch", true, 2, 1 << 22, "steps that one gradient is taken over"},
    [HYPER_WIDTH] = {"width", true, 1, 2048, "units in a hidden layer"},
    [HYPER_DEPTH] = {"depth", true, 1, NETWORK_MAX_LAYERS - 1, "hidden layers"},
    [HYPER_LR] = {"lr", false, 0, 1, "the learning rate"},
    [HYPER_GAMMA] = {"gamma", false, 0, 0.99999, "the discount for each step into the future"},
    [HYPER_LAMBDA] = {"lambda", false, 0, 1, "how far advantages trust rewards over the critic"},
    [HYPER_CLIP] = {"clip", false, 0, 10, "how far an update may move an action's probability"},
    [HYPER_ENTROPY] = {"entropy", false, 0, 10, "the weight of a bonus for staying undecided"},
    [HYPER_MAX_NORM] = {"max-norm", false, 0, 1e9, "the length that gradients are cut to"},
    [HYPER_DIMENSIONS] = {"dimensions", true, 32, 8192, "rows of the hyperdimensional encoder"},
    [HYPER_SIGMA] = {"sigma", false, 1e-3, 100, "how finely that encoder tells observations apart"},
    [HYPER_REPLAYS] = {"replays", true, 1, 1024,
                       "past steps that are learned from after each step"},
    [HYPER_EXPLORE] = {"explore", true, 1, 1e12, "steps over which random actions die away"},
    [HYPER_TARGET_EVERY] = {"target-every", true, 1, 1e9, "steps between copies to the target"},
    [HYPER_TRIAL_EVERY] = {"trial-every", true, 1, 1e12,
                           "steps between trials for the best policy"},
    [HYPER_INTEGER] = {"integer", true, 0, 1,
                       "1 for integers, 0 for floats (default: 1 on an FPGA, 0 on a CPU)"},
    [HYPER_NARROW_AFTER] = {"narrow-after", true, 1, 1e12,
                            "steps before fixed-point activations go to 16 bits"},
    [HYPER_WEIGHTS] = {"weights", true, 0, WEIGHTS_BINARY, "float, ternary or binary"},
    [HYPER_VALUE_REPLAY] = {"value-replay", false, 0, 100,
                            "the weight of a loss on the values of past steps"},
    [HYPER_REWARD_PREDICTION] = {"reward-prediction", false, 0, 100,
                                 "the weight of a loss on the signs of past rewards"},
};

const char *const *const hyper_words[HYPER_COUNT] = {[HYPER_WEIGHTS] = weight_kind_names};

void hypers_set(struct hypers *hypers, enum hyper id, double value)
{
    hypers->values[id] = value;
    hypers->set[id] = true;
}

static int parse_word(struct hypers *hypers, enum hyper id, const char *text, struct tg_error *err)
{
    for (int i = 0; hyper_words[id][i]; i++) {
        if (strcasecmp(text, hyper_words[id][i]) == 0) {
            hypers_set(hypers, id, i);
            return 0;
        }
    }
    return tg_fail(err, EINVAL, "'%.100s' is not %s", text, hyper_table[id].help);
}

int hypers_parse(struct hypers *hypers, enum hyper id, const char *text, struct tg_error *err)
{
    const struct hyper_row *row = &hyper_table[id];
    if (hyper_words[id])
        return parse_word(hypers, id, text, err);
    int64_t whole = 0;
    double real = 0;
    int status = row->whole
                     ? tg_parse_integer(text, (int64_t)row->low, (int64_t)row->high, &whole, err)
                     : tg_parse_real(text, row->low, row->high, &real, err);
    if (status == 0)
        hypers_set(hypers, id, row->whole ? (double)whole : real);
    return status;
}

float hypers_real(const struct hypers *hypers, enum hyper id)
{
    assert(hypers->set[id]);
    return (float)hypers->values[id];
}

size_t hypers_whole(const struct hypers *hypers, enum hyper id)
{
    assert(hypers->set[id] && hyper_table[id].whole);
    return (size_t)hypers->values[id];
}
