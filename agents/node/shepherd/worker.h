/* worker.h - the `triga-worker serve` that runs a shepherd's infer and train tasks. It is started
 * by the first task that needs it, and again by the task after one that it died in. */
#pragma once

#include "agents/node/shepherd/child.h"
#include "agents/node/shepherd/dialogue.h"
#include "agents/node/shepherd/pen.h"
#include "agents/node/shepherd/task.h"

struct worker {
    struct line *line;
    int fd; /* its socket; -1 while there is no worker */
    struct child child;
    struct pen pen;
    Triga__WarmKey warm;
    uint32_t uid; /* These two are fixed when it starts. */
    char *grants; /* the names of its devices */

    struct dialogue dialogue;
    struct meter meter;       /* of the open order */
    uint64_t careful_attempt; /* The worker died in this one, so its tasks now go one at a time. */
};

void worker_init(struct worker *worker, struct line *line);

/* Fills in the task's end. */
void worker_run(struct worker *worker, struct task *task);

/* True while it is at work on later tasks of the range. */
bool worker_is_ahead(const struct worker *worker);

/* True if there is a worker, and it may go on to run this assignment. */
bool worker_suits(const struct worker *worker, const Triga__Assignment *assignment);

/* Notices a worker that died between tasks. */
void worker_check(struct worker *worker);

/* Kills the worker, if there is one, and waits until it is dead. */
void worker_dismiss(struct worker *worker);
