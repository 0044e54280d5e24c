/* batch.h - jobs that go to the daemon in one request. All of it lives in the cli's arena. */
#pragma once

#include "cli/job_file.h"
#include "cli/submission.h"

struct batch_job {
    struct submission *submission;
    Triga__SubmitBatch__Job sent;
    size_t entry; /* its place in the file, which is the order of the output */
};

/* Set the first two, and zero the rest. Parents come before their dependants. */
struct batch {
    struct cli *cli;
    bool is_dry_run;
    size_t n_jobs;
    struct batch_job *jobs;
};

/* The submission must have been checked. `origin` may be NULL. */
struct batch_job *batch_add(struct batch *batch, struct submission *submission, const char *origin);

/* batch_file.c: adds the file's jobs, with `overrides` in place of their own values. */
int batch_add_file(struct batch *batch, const char *path, const struct job_settings *overrides,
                   struct tg_error *err);

/* Sends the files and the jobs, and prints the ids. A dry run prints where and when they would run.
 */
int batch_send(struct batch *batch, struct tg_error *err);
