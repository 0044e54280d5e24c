/* local.h - a cluster of one machine: a daemon and an agent that share a folder.
 *
 * The folder remembers the options that its agent last started with, in agent-options.json, so
 * that the same node comes back after a crash. The daemon's --listen is kept among them. */
#pragma once

#include "cli/cli.h"
#include "cli/service.h"

struct local {
    struct cli *cli;
    struct service daemon;
    struct service agent;
    int lock_fd;
};

/* Points the cli at the local cluster, and keeps other `up`s and `down`s out until local_close().
 * Returns 1, or 0 if there is no folder and `create` is false, or -1. */
int local_open(struct local *local, struct cli *cli, bool create, struct tg_error *err);
void local_close(struct local *local);

/* The services' options as a new array of strings; NULL if `up` never started an agent here. */
json_t *local_recall_options(const struct local *local);

/* Starts whichever service is not running, and adds its name to `started`. */
int local_start(const struct local *local, json_t *options, json_t *started, struct tg_error *err);
