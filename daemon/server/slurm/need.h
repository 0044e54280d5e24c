/* need.h - which waiting work a new allocation could run, and how many that calls for. */
#pragma once

#include "daemon/core/backlog.h"
#include "daemon/server/slurm/settings.h"

#define SLURM_LABEL "slurm" /* Every allocation's node has it. */

enum slurm_fit {
    SLURM_FITS,
    SLURM_OTHER_USER,
    SLURM_TOO_LARGE,
    SLURM_TOO_LONG,
};

enum slurm_fit slurm_fit(const struct slurm_settings *settings, const struct core_waiting *job);

/* Up to the limit in the settings. Does bounded work. */
uint32_t slurm_allocations_needed(const struct slurm_settings *settings, struct core *core,
                                  double now);
