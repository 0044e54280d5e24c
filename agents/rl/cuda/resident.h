/* resident.h - a run of PPO that lives on a GPU, as a copy of one on the host.
 *
 * From resident_upload() on, only the GPU has the whole run. Collecting keeps the host's policy,
 * score, generator and count of transitions current; resident_download() brings back the rest. */
#pragma once

#include "agents/rl/cuda/queue.h"
#include "agents/rl/ppo.h"

struct resident {
    struct ppo *host;
    struct queue queue;
    struct train_arguments run;
    float *padded; /* room for both networks' spans */
};

/* Borrows the run, whose plan a GPU must be able to take. Copies nothing yet. */
struct resident *resident_create(struct ppo *host, const struct learner_plan *plan,
                                 struct tg_error *err);
void resident_destroy(struct resident *resident); /* Accepts NULL. */

int resident_upload(struct resident *resident, struct tg_error *err);
int resident_download(struct resident *resident, struct tg_error *err);

/* Fetches an array that has an element for each parameter, in the host's layout. */
int resident_fetch(struct resident *resident, cuda_address array, float *for_policy,
                   float *for_critic, struct tg_error *err);

/* An update from a full rollout is the first of these, then the second for each epoch. They only
 * queue work. */
void resident_assess(struct resident *resident);
void resident_learn_epoch(struct resident *resident);

/* Adds that many steps of every environment to the rollout, and waits for all that is queued. */
int resident_collect(struct resident *resident, size_t steps, struct tg_error *err);
