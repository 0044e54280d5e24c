/* twin.h - runs PPO on the GPU and on the CPU from the same state, and compares all that they make:
 * a rollout, the score, values, advantages, gradients, and the model after each epoch. */
#pragma once

#include "agents/rl/env.h"

struct twin_trial {
    const struct env_type *env;
    unsigned envs;
    unsigned rollout; /* at least 2 */
    unsigned minibatch;
    unsigned epochs;
    unsigned width;
    unsigned depth;
    unsigned head_start; /* steps that the CPU plays first, to bring the end of episodes near */
};

/* Fails with ENODEV, and the first difference, if they differ by more than rounding would. */
int twin_compare(const struct twin_trial *trial, uint64_t seed, struct tg_error *err);

/* Trials that reach every kernel, as a node needs before it lets a GPU train. */
int twin_self_test(struct tg_error *err);
