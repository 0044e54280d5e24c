/* env.h - a batch of environments of one kind, stepped together.
 *
 * This is all that a learner sees of a task. Observations and actions are rows of floats, one row
 * for each environment, in buffers that the caller owns. An episode that ends is restarted within
 * the same step. Calls can fail, because an environment may be somebody else's program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

enum action_kind {
    ACTION_DISCRETE,   /* one float: the number of a choice, from 0 */
    ACTION_CONTINUOUS, /* `size` floats, each between its bounds */
};

struct action_space {
    enum action_kind kind;
    size_t size; /* choices or dimensions */
    const float *low;
    const float *high;
};

/* The floats in one action. */
static inline size_t action_width(const struct action_space *space)
{
    return space->kind == ACTION_DISCRETE ? 1 : space->size;
}

struct env_spec {
    const char *name;
    size_t observation_size;
    const float *observation_scales; /* typical magnitudes, which learners divide by */
    struct action_space actions;
    double solved_return;   /* a mean over episodes; NAN if the task sets none */
    uint64_t default_steps; /* a training budget that usually suffices */
};

/* Where a step puts its results: one row or element for each environment. */
struct env_results {
    float *reached; /* the observation that the action led to */
    float *next;    /* the one to act on: `reached`, or the first of a new episode */
    float *rewards;
    bool *terminated; /* the task ended: nothing follows `reached` */
    bool *truncated;  /* the episode was cut short: `reached` still has a future */
};

void env_results_init(struct env_results *results, const struct env_spec *spec, size_t count);
void env_results_fini(struct env_results *results);

/* An implementation embeds this. */
struct env {
    const struct env_type *type;
    size_t count;
};

struct env_type {
    struct env_spec spec;
    const struct env_ops *ops;
};

struct env_ops {
    /* The same seed and actions give the same episodes. `type` must outlive the batch. */
    struct env *(*create)(const struct env_type *type, size_t count, uint64_t seed,
                          struct tg_error *err);
    /* Starts an episode in every environment. Comes before the first step. */
    int (*reset)(struct env *env, float *observations, struct tg_error *err);
    int (*step)(struct env *env, const float *actions, const struct env_results *results,
                struct tg_error *err);
    void (*destroy)(struct env *env);
};

/* Ignores letter case. The error lists the known names. */
const struct env_type *env_find(const char *name, struct tg_error *err);
