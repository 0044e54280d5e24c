/* hook.h - the node's own programs before and after a task. They run as the agent's account, and
 * of what the job's owner wrote they see only its name, in a variable. */
#pragma once

#include "agents/node/shepherd/task.h"

/* If the hook fails, so does the task, by the node's fault. */
int hook_before(struct task *task);

/* The task's outcome stands, whatever comes of this. */
void hook_after(struct task *task);
