/* conventions.h - the variables that tell a task its place in a gang or a batch script: triga's
 * own, and those that PyTorch and scripts for Slurm read. Each list ends with NULL, and lives in
 * the task's arena. */
#pragma once

#include "agents/node/shepherd/task.h"

enum {
    CONVENTIONS_MOST = 48 /* in both lists together */
};

char **conventions_defaults(struct task *task); /* The job's own variables override these. */
char **conventions_facts(struct task *task);
