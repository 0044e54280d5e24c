/* config.h - trigad's settings, and its command line. */
#pragma once

#include <stdint.h>

#include "common/error.h"

struct config {
    const char *folder;
    const char *policy;
    double node_timeout_s;
    double wait_bound_s;
    uint64_t reserve_bytes;
    uint64_t log_limit_bytes;
    int ready_fd; /* -1 for none */
};

/* The strings are borrowed from argv. */
int config_parse(struct config *config, int argc, char **argv, struct tg_error *err);
