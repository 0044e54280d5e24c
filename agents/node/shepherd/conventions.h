/* conventions.h - the variables that tell a task its place in a gang or a batch script: triga's
 * own, and those that PyTorch and scripts for Slurm read. */
#pragma once

#include "agents/node/shepherd/task.h"
#include "agents/node/shepherd/variables.h"

/* The job's own variables override the defaults, and not the facts. */
void conventions_set_defaults(struct variables *variables, const struct task *task);
void conventions_set_facts(struct variables *variables, const struct task *task);
