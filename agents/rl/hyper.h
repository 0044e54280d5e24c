/* hyper.h - the hyper-parameters of all learners, in one table.
 *
 * Each row is an option of `triga train` and `triga-worker train`, which --sweep can vary. A
 * learner takes those that it gives a default; the others are refused. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/error.h"

/* New ones go at the end: a checkpoint names its options in this order. */
enum hyper {
    HYPER_ENVS,
    HYPER_ROLLOUT,
    HYPER_EPOCHS,
    HYPER_MINIBATCH,
    HYPER_WIDTH,
    HYPER_DEPTH,
    HYPER_LR,
    HYPER_GAMMA,
    HYPER_LAMBDA,
    HYPER_CLIP,
    HYPER_ENTROPY,
    HYPER_MAX_NORM,
    HYPER_DIMENSIONS,
    HYPER_SIGMA,
    HYPER_REPLAYS,
    HYPER_EXPLORE,
    HYPER_TARGET_EVERY,
    HYPER_TRIAL_EVERY,
    HYPER_INTEGER,
    HYPER_NARROW_AFTER,
    HYPER_WEIGHTS,
    HYPER_VALUE_REPLAY,
    HYPER_REWARD_PREDICTION,
    HYPER_COUNT
};

struct hyper_row {
    const char *name; /* of the option, without dashes */
    bool whole;       /* It takes only whole numbers. */
    double low;
    double high;
    const char *help;
};

extern const struct hyper_row hyper_table[HYPER_COUNT];

/* For one that takes a word instead of a number: those for 0, 1 and so on, and then NULL. */
extern const char *const *const hyper_words[HYPER_COUNT];

struct hypers {
    double values[HYPER_COUNT];
    bool set[HYPER_COUNT]; /* so a zeroed struct holds nothing */
};

void hypers_set(struct hypers *hypers, enum hyper id, double value);
int hypers_parse(struct hypers *hypers, enum hyper id, const char *text, struct tg_error *err);

/* It must be set. */
float hypers_real(const struct hypers *hypers, enum hyper id);
size_t hypers_whole(const struct hypers *hypers, enum hyper id);
