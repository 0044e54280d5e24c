/* environment.h - the variables that a task starts with. None comes from the node's own. */
#pragma once

#include "agents/node/shepherd/task.h"

/* The job's variables, over the defaults and under those that state its identity and its devices.
 * Ends with NULL, and lives in the task's arena. The terminal may be NULL. */
char **environment_build(struct task *task, const Triga__Terminal *terminal);

/* Fails the task if it names a virtual or conda environment that this node does not have. The
 * search of PATH would otherwise go on to some other interpreter. */
int environment_check(struct task *task, char *const *environment);
