/* staging.h - bringing all of an attempt's inputs into its work folder before it starts, so that
 * its shepherd never needs the daemon or the agent. */
#pragma once

#include "agents/node/cache.h"
#include "agents/node/layout.h"
#include "agents/node/manifests.h"

struct staging {
    struct cache *cache;
    const struct attempt_paths *paths;
    uint32_t uid;
    uint32_t first_task;
    uint32_t task_count;     /* staging_run() may lower it, so that the assignment fits */
    struct manifest *inputs; /* Either may be NULL. */
    struct manifest *task_inputs;

    Triga__File **task_files; /* the result: one for each task, borrowed from `task_inputs` */
};

/* On an errand. The error's code is EINVAL or ENOENT if no node could stage these inputs. */
int staging_run(struct staging *staging, const struct errand *errand, struct tg_error *err);
