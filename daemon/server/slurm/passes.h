/* passes.h - an invitation for each allocation. It admits that one node, and is deleted, with
 * the node's token, when the allocation has ended. All of this needs scheduler->gate. */
#pragma once

#include "daemon/server/scheduler.h"

/* Returns the line to join by, which admits nobody until it is assigned. */
const char *slurm_pass_create(struct scheduler *scheduler, uint64_t *pass, struct tg_arena *arena);
void slurm_pass_assign(struct scheduler *scheduler, uint64_t pass, const char *node);

/* Deletes those that are unassigned, and those whose allocations are not alive. */
void slurm_passes_sweep(struct scheduler *scheduler,
                        bool (*is_alive)(const void *context, const char *node),
                        const void *context);
