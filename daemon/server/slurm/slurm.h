/* slurm.h - asking Slurm for nodes while jobs wait. docs/slurm.md has the rules.
 *
 *     sbatch --> pending --> running --> its agent joins --> removed when idle --> its agent exits
 *                   '--> scancel, if no longer needed
 *
 * Slurm's queue is the only record of the allocations: they bear a job name of this daemon's own,
 * by which squeue finds them again after a restart. One of Slurm's commands runs at a time, so a
 * listing never predates a submission that it should show. */
#pragma once

#include <uv.h>

#include "daemon/core/backlog.h"
#include "daemon/server/scheduler.h"

/* NULL unless the settings ask for Slurm. Every function below accepts that. */
struct slurm *slurm_create(uv_loop_t *loop, struct scheduler *scheduler);
void slurm_destroy(struct slurm *slurm); /* The allocations go on. */

/* Call it before removing any node. */
void slurm_note_departure(struct slurm *slurm, const struct node *node);

bool slurm_could_run(const struct slurm *slurm, const struct core_job *job);

/* Appends sentences, each after a space, on what Slurm means for this job. */
void slurm_explain(const struct slurm *slurm, const struct core_waiting *job,
                   struct tg_buffer *text);
