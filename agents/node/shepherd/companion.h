/* companion.h - a copy of the shepherd that runs one visitor's command beside the task.
 *
 * It and the command are the shepherd's descendants like any other, so they count towards the
 * task's memory, and end with it. */
#pragma once

#include "agents/node/shepherd/task.h"

/* Starts one for each visitor who waits for this task. The cgroup may be NULL. */
void companion_receive_visitors(struct task *task, const char *cgroup);
