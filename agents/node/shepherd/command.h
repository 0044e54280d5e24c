/* command.h - running one task of a command job, from its folder to its collected files. */
#pragma once

#include "agents/node/shepherd/task.h"

/* Fills in the task's end. No descendant of the shepherd is alive before or after. */
void command_run(struct task *task);
