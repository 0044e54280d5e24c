/* child.h - the process that does a task's work. A shepherd has at most one at a time, so every
 * other descendant of the shepherd is this one's doing. */
#pragma once

#include "agents/node/account.h"
#include "agents/node/shepherd/spool.h"

struct launch {
    const char *program; /* a path, perhaps relative to the folder */
    char **arguments;
    char **environment;
    const struct account *account;
    mode_t umask;
    int folder_fd; /* -1 for the root folder */
    int input_fd;  /* -1 for /dev/null */
    int extra_fd;  /* becomes descriptor 3; -1 for none */
};

struct child {
    pid_t pid;  /* 0 once it has been reaped */
    int status; /* as wait() gives it */

    /* Standard output and error. The shepherd keeps the writing ends too, so that a task's end
     * wakes it once and not three times. */
    int pipes[2][2];

    /* Of the descendants reaped so far. */
    double cpu_s;
    uint64_t peak_bytes;
};

/* The child has its own process group, default signals and no other descriptors, and dies with
 * the shepherd. On failure the error's code is that of the system call, and nothing is held. */
int child_start(struct child *child, const struct launch *launch, struct tg_error *err);
void child_fini(struct child *child);

/* Collects whatever has died, without waiting. True while any descendant is left. */
bool child_reap(struct child *child);

/* Moves what is in the pipes to the spool, without waiting. */
void child_drain(struct child *child, struct spool *spool);
