/* workspace.h - the folder that a task runs in, and the files that are collected from it. */
#pragma once

#include "agents/node/shepherd/task.h"

struct workspace {
    int fd;
    const char *scratch; /* NULL unless the task has a scratch folder */
};

/* Chooses the folder, makes and fills it if it is a scratch folder, and records it in the task's
 * end. On failure the task has failed, and the workspace must still be closed. */
int workspace_open(struct workspace *workspace, struct task *task);

/* The same, for an empty scratch folder. */
int workspace_open_empty(struct workspace *workspace, struct task *task);

/* Sets aside what the job collects, so that the next task cannot overwrite it. */
void workspace_collect(struct workspace *workspace, struct task *task);

/* Sets aside the whole folder. */
void workspace_collect_all(struct workspace *workspace, struct task *task);

/* Removes the scratch folder. */
void workspace_close(struct workspace *workspace, const struct task *task);
