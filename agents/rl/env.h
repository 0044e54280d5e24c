/* env.h - a batch of environments of one kind, stepped together.
 *
 * This is all that a learner sees of a task. Observations and actions are rows of floats, one row
 * for each environment, in buffers that the caller owns. An episode that ends is restarted within
 * the same step. Calls can fail, because an environment may be somebody else's program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/buffer.h"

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
    const char *arguments; /* as --env-args gave them, or NULL */
    size_t observation_size;
    const float *observation_scales; /* typical magnitudes, which learners divide by */
    struct action_space actions;
    size_t agents; /* If not 0, this many of a batch share each world, and its episodes' ends. */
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
    const char *const *files; /* the user's that it needs, ending in NULL; NULL if built in */
    bool has_processes;       /* It heeds the request's. */
};

struct env_ops {
    /* The same seed and actions give the same episodes. `type` must outlive the batch. */
    struct env *(*create)(const struct env_type *type, size_t count, uint64_t seed,
                          struct tg_error *err);
    /* Starts an episode in every environment. Comes before the first step. */
    int (*reset)(struct env *env, float *observations, struct tg_error *err);
    int (*step)(struct env *env, const float *actions, const struct env_results *results,
                struct tg_error *err);

    /* save() fills an empty buffer, or leaves it so if this environment cannot be saved. load()
     * gives that to a batch of the same count, which has been reset. */
    int (*save)(struct env *env, struct tg_buffer *state, struct tg_error *err);
    int (*load)(struct env *env, const struct tg_buffer *state, struct tg_error *err);

    void (*destroy)(struct env *env);
    void (*close)(const struct env_type *type); /* NULL if the type is static */
};

/* One that is built in. Ignores letter case. NULL if there is none. */
const struct env_type *env_find(const char *name);

/* The strings must outlive the type that is opened. */
struct env_request {
    const char *name;      /* built in, a plug-in's path, or one of Gymnasium's */
    const char *arguments; /* or NULL */
    uint32_t processes;    /* for Gymnasium; 0 means 1 */
    bool staged;           /* Its file was brought to the current folder as --input would. */
    bool recorded;         /* A file gave the name, not the user, so it may not name a function. */
    bool survey; /* Play a little to find scales, if it states none. Only learners need them. */
};

/* Any environment. This runs the user's code. */
const struct env_type *env_open(const struct env_request *request, struct tg_error *err);
void env_close(const struct env_type *type); /* Accepts NULL. */
