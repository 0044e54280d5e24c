/* tap.h - the named pipe that $TRIGA_PROGRESS names, for all the commands of one attempt.
 *
 * It has a name so that it reaches every process of a task, whatever descriptors they close, and it
 * is a pipe so that nothing piles up on the disk. Reading is paced: a task that floods it waits. */
#pragma once

#include "agents/node/account.h"
#include "agents/node/shepherd/spool.h"

struct tap {
    const char *path; /* "/dev/null" if the agent could not make it; NULL until it is opened */
    int fd;
    double rest_until_s;
    struct tg_buffer unread; /* the start of a line */
    bool is_skipping;        /* the rest of one that is too long */
    bool has_complained;     /* to this task */
};

#define TAP_CLOSED ((struct tap){.fd = -1})

/* Does nothing if it is open. Borrows the path. */
void tap_open(struct tap *tap, const char *path, const struct account *account);
void tap_close(struct tap *tap);

/* What to poll; -1 while it rests, which lowers `*until_s` to the end of that. */
int tap_waiting_fd(const struct tap *tap, double *until_s);

/* Gives what has come to the line's gauges. The task's first mistake is noted in its log. */
void tap_read(struct tap *tap, struct line *line, struct spool *spool);

/* Once the task is dead. Its last line needs no newline. */
void tap_finish_task(struct tap *tap, struct line *line, struct spool *spool);
