/* running.h - how far running work has come, and how long it has left. None of it is stored; after
 * a restart the next reports bring it back. */
#pragma once

#include "daemon/server/scheduler.h"

/* Both are NAN if unknown. */
struct headway {
    double share; /* of the work, that is done */
    double left_s;
};

struct headway running_job_headway(const struct scheduler *scheduler, uint64_t job);
struct headway running_task_headway(const struct scheduler *scheduler,
                                    const struct core_attempt *attempt);

/* The latest from the attempt's running task, borrowed; or NULL. */
Triga__Progress *running_progress(const struct scheduler *scheduler,
                                  const struct core_attempt *attempt);

/* The attempt must be open on the node. */
void running_take_progress(struct scheduler *scheduler, struct node *node,
                           const struct core_open_attempt *open, const Triga__Progress *progress);
