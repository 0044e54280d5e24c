/* dialogue.h - one order to a worker, and its answers.
 *
 * An order for inference covers the rest of the range, so that the worker can batch it. The
 * shepherd still goes through the tasks one by one, and takes each one's result as it comes. Their
 * files are appended to the attempt's one file of outputs. */
#pragma once

#include <stdio.h>

#include "agents/node/shepherd/watch.h"
#include "proto/worker.pb-c.h"

/* Zeroed, it is closed. */
struct dialogue {
    uint32_t next_task; /* whose answer comes next */
    uint32_t tasks_due; /* at most */
    struct tg_buffer heard;
    size_t used_bytes; /* of those */
    FILE *outputs;
};

/* Orders this task, and unless `alone` those that follow it. `outputs` is the folder for a task
 * without an input, and otherwise NULL. Fails if the worker is dead. */
int dialogue_open(struct dialogue *dialogue, int fd, struct task *task, const char *outputs,
                  bool alone);

/* The result of the watched task, in its arena, whose outputs are then listed in its end. Results
 * of tasks that were passed over are dropped. NULL if the worker died or has to, or if the order
 * ended before this task. It reads only what is there, so a worker that stalls in the middle of a
 * message cannot escape its limits or a cancel. */
const Triga__WorkResult *dialogue_await(struct dialogue *dialogue, int fd, struct watch *watch);

void dialogue_close(struct dialogue *dialogue);
