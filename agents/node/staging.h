/* staging.h - bringing all of an attempt's inputs into its work folder before it starts, so that
 * its shepherd never needs the daemon or the agent. */
#pragma once

#include "agents/node/cache.h"
#include "agents/node/fpga_settings.h"
#include "agents/node/layout.h"
#include "agents/node/manifests.h"

/* Zeroed, it has nothing to do. */
struct staging {
    struct errand errand; /* Cancel this to interrupt it. */
    struct cache *cache;
    const struct attempt_paths *paths;
    uint32_t uid;
    uint32_t first_task;
    const char *stored_in;   /* the daemon's own folder of the files, or "" */
    struct manifest *inputs; /* Any of these may be NULL. */
    struct manifest *checkpoint;
    struct manifest *task_inputs;
    struct manifest *design;
    const Triga__JobSpec *spec;
    const struct fpga_settings *board; /* for the caller to set, if the attempt has it */

    /* The results. The failure's code is 0 if there is none. */
    struct tg_error failure;
    bool has_failed_to_load;  /* its design */
    uint32_t task_count;      /* perhaps fewer than were ordered, so that the assignment fits */
    Triga__File **task_files; /* one for each task, or NULL; they last until staging_fini() */
    double seconds;
    struct tg_arena arena;
};

bool staging_is_needed(const Triga__Start *start);

/* Prepares the errand, for the caller to give a `done` and start. Borrows the paths
 * and the start. `own_account` says that the job runs as the agent does. */
void staging_init(struct staging *staging, const Triga__Start *start, bool own_account,
                  const struct attempt_paths *paths, struct cache *cache,
                  struct manifests *manifests);
void staging_fini(struct staging *staging);

/* True if the failure is the job's, so that no other node would do better. */
bool staging_is_hopeless(const struct staging *staging);
