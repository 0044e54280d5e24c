/* train_report.h - what a training run tells its user: a log, a learning curve and a summary. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "agents/worker/kind.h"
#include "agents/worker/train_options.h"
#include "common/buffer.h"

struct train_report {
    const struct train_options *options;
    const struct learner *learner;
    FILE *log;
    double started_s;
    uint64_t curve_steps;   /* at the latest row */
    uint64_t log_steps;     /* at the latest line */
    struct tg_buffer curve; /* CSV */
};

/* Borrows its arguments, and starts the clock. */
void train_report_init(struct train_report *report, const struct train_options *options,
                       const struct learner *learner, FILE *log);
void train_report_fini(struct train_report *report);

/* Call it after every advance. Returns true when it added a point to the curve. Rows and lines are
 * spaced by the budget, so their number is bounded however long the run. */
bool train_report_update(struct train_report *report);

void train_report_checkpoint(struct train_report *report, struct checkpoint *checkpoint);

/* Ends the curve and the log, and returns the summary as a new object. */
json_t *train_report_finish(struct train_report *report);

/* Gives the cluster the latest point of the learning curve. */
void train_report_progress(const struct train_report *report, const struct worker_task *task);
