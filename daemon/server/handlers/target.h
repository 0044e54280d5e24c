/* target.h - the job or task that a request names, and its status. */
#pragma once

#include "daemon/server/scheduler.h"

struct target {
    struct store_job job;
    bool one_task;
    uint32_t task;
};

/* Anyone may look at a job's status. Its files, logs and arguments, and changing it, are for its
 * owner. Strings are in the call's arena. */
int target_find(struct scheduler *scheduler, struct call *call, const Triga__Target *named,
                struct target *target, struct tg_error *err);
int target_find_own(struct scheduler *scheduler, struct call *call, const Triga__Target *named,
                    struct target *target, struct tg_error *err);
int target_find_own_job(struct scheduler *scheduler, struct call *call, uint64_t job,
                        struct target *target, struct tg_error *err);

/* Whether any of the target's tasks is among these, or among those that the attempt has yet to end.
 */
bool target_is_among(const struct target *target, uint32_t first_task, uint32_t count);
bool target_remains_in(const struct target *target, const struct core_open_attempt *open);

uint32_t target_owner(struct scheduler *scheduler, uint64_t job);

/* An open attempt on one of the caller's nodes. */
const struct core_attempt *target_own_attempt(struct scheduler *scheduler, const struct call *call,
                                              uint64_t id, struct tg_error *err);

/* It has ended, and no connected node has anything more to say about it. */
bool target_is_settled(struct scheduler *scheduler, const struct target *target);

/* status.c. The status borrows from the target. */
Triga__JobStatus *target_status(struct scheduler *scheduler, struct call *call,
                                const struct target *target);

/* A stored TaskEnd; NULL if there is none. */
Triga__TaskEnd *target_report(struct sql_blob report, struct tg_arena *arena);

/* Returns 1 if it has changed the target, 0 if there was nothing to change, or -1. */
typedef int job_change(struct scheduler *scheduler, struct call *call, struct target *target,
                       struct tg_error *err);

/* retry.c. It counts the tasks in the call's reply. */
job_change retry_failed_tasks;
