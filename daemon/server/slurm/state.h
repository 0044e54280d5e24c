/* state.h - what the parts of slurm.h share. Times are on the cluster clock. */
#pragma once

#include "daemon/server/child.h"
#include "daemon/server/slurm/commands.h"
#include "daemon/server/slurm/slurm.h"

struct allocation {
    struct slurm_job job; /* as last listed */
    char node[32];
    double nodeless_since; /* while it runs without a node; otherwise 0 */
    bool has_joined;
    bool has_worked;
    bool is_cancelled;
};

struct slurm {
    struct scheduler *scheduler;
    const struct slurm_settings *settings;
    uv_timer_t timer;
    char job_name[32];
    char *socket;

    struct child *child;
    uint64_t subject; /* the pass that sbatch was given, or the job that scancel was */

    TG_ARRAY(struct allocation) allocations; /* that have not ended; the oldest first */
    bool is_complete;                        /* Slurm has no others of ours. */
    double list_at;

    uint32_t needed;      /* further nodes, at the last look */
    double surplus_since; /* More have been on their way than are needed; otherwise 0. */
    uint32_t failures;    /* since an allocation last took up work */
    double submit_at;
    struct tg_error setback;      /* the last; its code is 0 once sbatch has succeeded again */
    struct tg_error list_trouble; /* Its code is 0 if the last listing succeeded. */
};

static inline bool allocation_is_coming(const struct allocation *allocation)
{
    return !allocation->has_joined && !allocation->is_cancelled;
}

/* allocations.c: keeping the list true. */

struct allocation *allocations_find(const struct slurm *slurm, uint64_t id);
struct allocation *allocations_add(struct slurm *slurm, const struct slurm_job *job);
uint32_t allocations_coming(const struct slurm *slurm);

void allocations_match_nodes(struct slurm *slurm);
void allocations_match_listing(struct slurm *slurm, const slurm_jobs *jobs);

/* Puts off the next submission, twice as long as the last time. */
void slurm_back_off(struct slurm *slurm, const char *format, ...) TG_PRINTF(2, 3);
