/* policy_stack.h - which dispatch policy serves: the latest that was chosen, or else the
 * configured one. A chosen policy is kept in the database, file and all, so a change commits like
 * any other and is part of every backup. */
#pragma once

#include "daemon/server/scheduler.h"
#include "db/policies.h"

/* 0 is the serving policy, and 1 what a rollback returns to. False below the configured one. */
bool policy_stack_find(struct scheduler *scheduler, uint32_t depth, struct store_policy *found,
                       struct tg_arena *arena);

/* For a new core. A stored policy that cannot be read is passed over with a warning. */
struct policy *policy_stack_load(struct scheduler *scheduler, struct tg_error *err);

/* On failure nothing has changed, and the old policy goes on. */
int policy_stack_push(struct scheduler *scheduler, const char *name, const char *origin,
                      const char *file, struct tg_error *err);
int policy_stack_pop(struct scheduler *scheduler, struct tg_error *err);
