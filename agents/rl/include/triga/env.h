/* triga/env.h - an environment in C, for `triga train`.
 *
 * Define the table `triga_env` in a shared library; nothing of triga's needs to be linked:
 *
 *     cc -O2 -shared -fPIC -o task.so task.c
 *     triga train task.so --algo ppo
 *
 * A batch is `count` environments that step together. Observations and actions are rows of floats,
 * one for each environment, in buffers that the caller owns. Calls on a batch come one at a time,
 * but there may be several batches. A call that fails writes its reason, and returns -1 or NULL.
 *
 * Later versions only add members at the ends of these structures, and triga goes on loading
 * libraries that were built for earlier ones. */
#ifndef TRIGA_ENV_H
#define TRIGA_ENV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TRIGA_ENV_VERSION 1

struct triga_env_error {
    char message[512];
};

/* It arrives zeroed, but for `goal`. Its arrays must last until describe() is called again. */
struct triga_env_description {
    uint32_t observation_size;
    const float *observation_scales; /* typical magnitudes, each above 0; NULL if all are near 1 */

    /* Either an action is one float, the number of a choice from 0 ... */
    uint32_t action_choices;

    /* ... or it is this many floats, each within its bounds. */
    uint32_t action_size;
    const float *action_low;
    const float *action_high;

    double goal;    /* the mean return at which training stops; leave it NAN for none */
    uint64_t steps; /* a training budget that usually suffices, or 0 */
};

/* A step fills all of these, with one row or element for each environment. */
struct triga_env_results {
    float *reached; /* the observation that the action led to */
    float *next;    /* the same, or if the episode ended, the first of a new one */
    float *rewards;
    bool *terminated; /* the task ended: nothing follows `reached` */
    bool *truncated;  /* a limit cut the episode short: `reached` still has a future */
};

struct triga_env_table {
    uint32_t version; /* TRIGA_ENV_VERSION */

    /* `arguments` is the text of --env-args, or "". */
    int (*describe)(const char *arguments, struct triga_env_description *description,
                    struct triga_env_error *error);

    /* The same seed and actions should give the same episodes. */
    void *(*create)(const char *arguments, size_t count, uint64_t seed,
                    struct triga_env_error *error);

    /* Starts an episode in every environment. It comes before the first step. */
    int (*reset)(void *batch, float *observations, struct triga_env_error *error);

    int (*step)(void *batch, const float *actions, const struct triga_env_results *results,
                struct triga_env_error *error);

    /* For checkpoints. save() returns the size of the batch's state, random numbers included, and
     * writes it if it fits. load() gives it to a new batch of the same count, after a reset.
     * If these are NULL, a resumed run starts new episodes. */
    size_t (*save)(void *batch, void *state, size_t capacity);
    int (*load)(void *batch, const void *state, size_t size, struct triga_env_error *error);

    void (*destroy)(void *batch);
};

extern __attribute__((visibility("default"))) const struct triga_env_table triga_env;

#ifdef __cplusplus
}
#endif

#endif
