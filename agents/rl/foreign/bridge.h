/* bridge.h - a Python process that runs bridge.py, and the requests that it answers.
 *
 * The interpreter is that of the activated venv, or else the python3 in PATH. What the user's code
 * prints goes to standard error, and so does the traceback of an exception. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "common/buffer.h"

/* bridge.py says what each takes and gives. */
enum bridge_verb {
    BRIDGE_DESCRIBE = 'D',
    BRIDGE_CREATE = 'C',
    BRIDGE_RESET = 'R',
    BRIDGE_STEP = 'S',
    BRIDGE_SAVE = 'V',
    BRIDGE_LOAD = 'L',
};

/* A zeroed bridge has no process. */
struct bridge {
    pid_t pid;
    int fd;
    struct tg_buffer answer; /* the latest */
};

/* The process inherits `memory_fd`, unless that is -1. */
int bridge_start(struct bridge *bridge, int memory_fd, struct tg_error *err);

/* Gives its environments a few seconds to close, and waits until it is dead. */
void bridge_stop(struct bridge *bridge);

/* These do not fail: a process that has died is noticed by bridge_await(). */
void bridge_ask(struct bridge *bridge, enum bridge_verb verb, const void *data, size_t size);
void bridge_ask_json(struct bridge *bridge, enum bridge_verb verb, json_t *released);

/* Fails with EINVAL if the process refuses the request, and with EIO after an exception. */
int bridge_await(struct bridge *bridge, struct tg_error *err);
