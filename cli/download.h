/* download.h - a job's results and collected files, brought to this machine.
 *
 * They land in the folder, or for a job of many tasks in a folder for each: named by the task's
 * index, unless placeholders in the folder's own name tell all tasks apart. The results of
 * inference are named already, and share one tree.
 *
 * Invariant: nothing is written outside the folder, whether by ".." or through a link in it. */
#pragma once

#include "cli/cli.h"
#include "cli/target.h"

struct download {
    const char *folder; /* NULL for the job's --out, or else the default of its kind */
    bool force;         /* replace files that were changed after the job started */

    /* Counts, to which each call adds. */
    size_t written;
    size_t identical;
    size_t kept; /* newer files, each of which has been named on standard error */
};

/* Sets `folder` if it was NULL. */
int download_job(struct download *download, struct cli *cli, Triga__Target target,
                 const Triga__JobSpec *spec, const Triga__JobStatus *status, struct tg_error *err);

/* The same for some of its tasks, which have ended, though the job need not have. */
int download_tasks(struct download *download, struct cli *cli, struct task_span tasks,
                   const Triga__JobSpec *spec, const Triga__JobStatus *status,
                   struct tg_error *err);

/* Where the files of a job without --out go: ".", or for infer and train a folder like "train-12".
 */
const char *download_default_folder(const Triga__JobSpec *spec, uint64_t job,
                                    struct tg_arena *arena);
