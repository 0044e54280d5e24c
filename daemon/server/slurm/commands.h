/* commands.h - what triga says to sbatch, squeue and scancel, and how it reads their answers.
 *
 * All of it comes from the daemon's settings, and nothing from a job. A command line holds no
 * secret; the script does, and goes to sbatch on its standard input. Results live in the arena. */
#pragma once

#include "common/arena.h"
#include "common/array.h"
#include "daemon/server/slurm/settings.h"

#define SLURM_NODE_PREFIX "slurm-" /* Slurm's id for the job follows. */

/* `job_name` marks the allocations of this daemon. */
const char *const *slurm_sbatch(const struct slurm_settings *settings, const char *job_name,
                                struct tg_arena *arena);
const char *const *slurm_squeue(const char *job_name, struct tg_arena *arena);
const char *const *slurm_scancel(uint64_t id, struct tg_arena *arena);

/* The agent joins by the invitation or, if that is NULL, at the socket. */
const char *slurm_script(const struct slurm_settings *settings, const char *invitation,
                         const char *socket, struct tg_arena *arena);

int slurm_read_id(const char *sbatch_output, uint64_t *id, struct tg_error *err);

struct slurm_job {
    uint64_t id;
    char state[32];
    char reason[96];
};

typedef TG_ARRAY(struct slurm_job) slurm_jobs;

/* The caller frees the jobs, also on failure. */
int slurm_read_jobs(const char *squeue_output, slurm_jobs *jobs, struct tg_error *err);

bool slurm_job_is_running(const struct slurm_job *job);
bool slurm_job_has_ended(const struct slurm_job *job);
