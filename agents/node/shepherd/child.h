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
    const char *cgroup; /* or NULL */
    mode_t umask;
    int folder_fd; /* -1 for the root folder */
    int input_fd;  /* -1 for /dev/null */
    int screen_fd; /* If the input is a terminal, its other end; otherwise 0. */
    int extra_fd;  /* becomes descriptor 3; -1 for none */
};

struct child {
    pid_t pid;       /* 0 once it has been reaped */
    int status;      /* as wait() gives it */
    int last_status; /* of the descendant that was reaped last */

    /* Standard output and error. The shepherd keeps the writing ends too, so that a task's end
     * wakes it once and not three times. A terminal has only the first of the four. */
    int pipes[2][2];
    bool has_terminal;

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

/* Hands over what is in the pipes, without waiting. */
typedef void child_sink(void *context, Triga__LogRecord__Stream stream, const void *data,
                        size_t size);
void child_drain(struct child *child, child_sink *sink, void *context);
child_sink child_to_spool; /* Its context is the spool. */
