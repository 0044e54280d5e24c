/* backlog.h - the work that waits, for a caller that can ask for more nodes. */
#pragma once

#include "daemon/core/core.h"

struct core_waiting {
    uint32_t user;
    const struct shape *options;
    size_t option_count;
    uint32_t tasks; /* that are ready to start */

    /* For one task, where it is fastest. The first is NAN if it rests on no history. The second is
     * the time that a node must have left: 0 with neither history nor a limit. */
    double predicted_s;
    double needed_s;
};

/* Returns false to stop. */
typedef bool core_waiting_visitor(void *context, const struct core_waiting *waiting);

/* Visits the jobs that have tasks ready: for each user and rough shape, up to `most_alike`. */
void core_each_waiting(struct core *core, double now, size_t most_alike,
                       core_waiting_visitor *visit, void *context);

/* False if the job has no task ready. The answer lasts until the next event or pass. */
bool core_find_waiting(struct core *core, double now, uint64_t job, struct core_waiting *waiting);
