/* program.h - starting a user's program as a shell would, and saying why it would not start. */
#pragma once

#include "agents/node/shepherd/child.h"
#include "agents/node/shepherd/task.h"

/* With the task's account, variables and umask, reading from the feed. The caller adds the
 * arguments, the folder and the cgroup. The terminal may be NULL. */
struct launch program_launch(struct task *task, const struct feed *feed,
                             const Triga__Terminal *terminal);

/* Looks the first argument up in PATH. On failure the task has failed. */
int program_start(struct task *task, struct launch *launch, struct child *child);
