/* cuda_watch.h - whether the node's GPUs may run models and train.
 *
 * Each healthy GPU takes triga-worker's self-test, one at a time on an errand. Models ask for a
 * label that the node has only while all of them have passed, because a job may be given any one.
 * Commands ask for no label, so they get the GPUs meanwhile, and whatever the result. */
#pragma once

#include "agents/devices/device.h"
#include "agents/node/gpu_watch.h"

struct cuda_watch;

/* All are borrowed. `found` may be NULL. */
struct cuda_watch *cuda_watch_create(const device_list *declared, const struct gpu_watch *found,
                                     struct errands *errands, struct observer observer);

void cuda_watch_tend(struct cuda_watch *watch); /* Starts a test, if one is due. */

/* `info` must have its devices already. */
void cuda_watch_describe(const struct cuda_watch *watch, Triga__NodeInfo *info,
                         struct tg_arena *arena);
