/* checkpoint.h - a task's checkpoint folder: filling it, and setting whole copies of it aside for
 * the agent to send. A copy counts only once the journal names it, so none is ever seen in part.
 * For a job that takes no checkpoints these calls do nothing. */
#pragma once

#include "agents/node/shepherd/task.h"

/* Makes the folder, with what the task resumes from. On failure the task has failed. */
int checkpoint_open(struct task *task);

/* Publishes the folder if the task has asked for that by creating a marker in it, which is then
 * removed. `run_s` is how long the task has run. */
void checkpoint_poll(struct task *task, double run_s);

/* Once the task has stopped changing the folder. `is_whole` if it said that it had saved. */
void checkpoint_close(struct task *task, bool is_whole);

static inline bool checkpoint_is_wanted(const struct task *task)
{
    return task->spec->grace_s > 0;
}
