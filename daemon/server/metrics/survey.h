/* survey.h - taking a snapshot for metrics.db. The work grows with the nodes, but not with the
 * jobs: their reasons are renewed a few hundred at a time. */
#pragma once

#include "daemon/server/scheduler.h"

/* Zero it. */
struct surveyor {
    uint64_t newest_job; /* that has been looked at */
    uint64_t renewed_job;
    double line_due_s;
    double headway_due_s;
};

/* `snapshot` must be empty. It borrows nothing. */
void survey_take(struct surveyor *surveyor, struct scheduler *scheduler,
                 struct metrics_snapshot *snapshot);
