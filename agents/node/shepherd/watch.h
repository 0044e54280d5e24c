/* watch.h - watching over a running task: its output, its limits and the order to stop it. */
#pragma once

#include "agents/node/shepherd/child.h"
#include "agents/node/shepherd/meter.h"
#include "agents/node/shepherd/pen.h"
#include "agents/node/shepherd/task.h"

enum watch_verdict {
    WATCH_NO_OBJECTION,
    WATCH_STOPPED,
    WATCH_EVICTED,
    WATCH_OUT_OF_TIME,
    WATCH_OUT_OF_MEMORY,
};

struct watch {
    struct task *task;
    struct child *child;
    const struct pen *pen;
    struct meter meter;
    uint64_t limit_bytes; /* for the meter to enforce, or 0 */
    double began_s;
    double grace_ends_s;
    double poll_at_s;    /* for a request to publish a checkpoint */
    bool is_in_grace;    /* It has been told to give way. */
    bool ended_in_grace; /* All its processes did, by themselves. */
    enum watch_verdict verdict;
};

/* Starts the task's clock. */
void watch_begin(struct watch *watch, struct task *task, struct child *child,
                 const struct pen *pen);

/* Returns true when `fd`, which may be -1, is readable; false once the child has exited or there
 * is a verdict against it. An evicted task that takes checkpoints is signalled, and then watched
 * until all its processes have exited or its grace period has passed. */
bool watch_until_readable(struct watch *watch, int fd);

/* After a verdict of eviction and watch_finish(): whether the command said that it had saved. */
bool watch_saw_it_save(const struct watch *watch);

/* Ends every descendant, by SIGTERM and after a grace SIGKILL, and returns once all are dead and
 * their output is spooled. Then gives the task the outcome that the verdict or the child's status
 * implies, and its exit code, run time, CPU time and peak memory. */
void watch_finish(struct watch *watch);
