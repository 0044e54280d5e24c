/* train_saves.h - what a training run writes as it goes: its outputs, and its checkpoints.
 * Each kind is skipped if the task has no folder for it. */
#pragma once

#include "agents/worker/kind.h"
#include "agents/worker/train_report.h"

/* It borrows all that it points to. */
struct train_saves {
    const struct train_options *options;
    const struct worker_task *task;
    struct learner *learner;
    struct train_report *report;

    double started_s; /* These three are on the monotonic clock. */
    double outputs_due_s;
    double checkpoint_due_s;
};

/* Resumes from the task's checkpoint, if it has one, and shows that the folders can be written. */
int train_saves_begin(struct train_saves *saves, struct tg_error *err);

/* Call it between advances. After an eviction it saves everything, and fails with ECANCELED. */
int train_saves_update(struct train_saves *saves, struct tg_error *err);

/* Saves for the last time, and exports the policy. */
int train_saves_finish(struct train_saves *saves, struct tg_error *err);
