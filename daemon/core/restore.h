/* restore.h - rebuilding a new core from what was stored. None of this makes a decision.
 *
 *     core_learn() for each stored record, oldest first
 *     core_put_node() for each node, and core_restore_lost_node() for those that were lost
 *     for each unfinished job, parents before their dependants:
 *         core_restore_job(), then core_restore_ended(), then core_restore_retry()
 *     core_restore_attempt() for each open attempt, after its job
 *     core_restore_finish()
 *
 * A job that has ended but still has an open attempt may be restored like any other. If it is left
 * out, the attempt only holds its resources, and its record teaches nothing. */
#pragma once

#include "daemon/core/core.h"

void core_restore_lost_node(struct core *core, uint32_t node);

int core_restore_job(struct core *core, const struct core_job *job, struct tg_error *err);

/* Quickest in rising order. `reason` may be NULL. */
void core_restore_ended(struct core *core, uint64_t job, struct core_range tasks,
                        enum core_state state, const char *reason);

/* The latest CORE_RETRY_TASK of a task. Ignored if the task has ended. */
void core_restore_retry(struct core *core, uint64_t job, const struct core_retry *retry);

/* Reads id, job, range, option, shares, started_at, predicted_s, hand_back_s, stopping,
 * superseded, eviction and saved_s; the core works out which tasks are left to it. `succeeded` and
 * `run_s` sum up its results so far, for its record; 0 will do. Fails for a node that is unknown.
 */
int core_restore_attempt(struct core *core, const struct core_attempt *attempt, uint32_t succeeded,
                         double run_s, struct tg_error *err);

/* Queues the jobs, and starts counting the nodes' silence. */
void core_restore_finish(struct core *core, double now);
