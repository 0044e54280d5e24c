/* classic.h - the four classic control tasks, with the dynamics of Gymnasium's.
 *
 * A task is three functions on a few doubles of state. classic.c adds the step limit, and makes a
 * batch of them an environment. GPUs run the tasks' files too; see cuda/from_c.cuh. */
#pragma once

#include "agents/rl/env.h"
#include "common/rng.h"

enum {
    CLASSIC_MAX_STATE_SIZE = 4
};

struct classic_episode {
    double state[CLASSIC_MAX_STATE_SIZE];
    uint32_t steps;
};

/* A batch is saved as its generator, then its episodes without their padding. */
enum {
    CLASSIC_EPISODE_BYTES = offsetof(struct classic_episode, steps) + sizeof(uint32_t)
};

struct classic_outcome {
    double reward;
    bool terminated;
    bool truncated;
};

struct classic_task {
    struct env_type type;
    uint32_t step_limit;

    void (*start)(double *state, struct tg_rng *rng);
    struct classic_outcome (*move)(double *state, double action); /* never truncates */
    void (*observe)(const double *state, float *observation);
};

struct classic_batch {
    struct env env;
    const struct classic_task *task;
    struct classic_episode *episodes;
    struct tg_rng rng;
};

extern const struct env_ops classic_ops; /* for the type of any classic_task */

extern const struct classic_task classic_acrobot;
extern const struct classic_task classic_cartpole;
extern const struct classic_task classic_mountain_car;
extern const struct classic_task classic_pendulum;

/* Starts a new episode, and puts what it shows in that row of `observations`. */
void classic_restart(struct classic_batch *batch, size_t index, float *observations);

/* One step of one episode, with no restart. */
struct classic_outcome classic_advance(const struct classic_task *task,
                                       struct classic_episode *episode, double action);
