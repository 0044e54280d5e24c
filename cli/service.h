/* service.h - one process of a local cluster, which lives in the cluster's folder: it holds
 * PROGRAM.pid while it runs, and writes to PROGRAM.log. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/error.h"

struct service {
    const char *program;
    const char *folder;
};

/* 0 if it is not running. One that has just been sent SIGKILL is waited for, and gives 0. */
pid_t service_pid(struct service service);

/* Starts it detached from this process and its terminal, and returns once it is ready. The
 * arguments end with NULL. If it refuses them, the error's code is EINVAL. */
int service_start(struct service service, const char *const *arguments, struct tg_error *err);

/* Returns once it is gone: 1, or 0 if it was not running, or -1. */
int service_stop(struct service service, struct tg_error *err);
