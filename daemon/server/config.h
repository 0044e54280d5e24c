/* config.h - trigad's settings, from its command line and its file. */
#pragma once

#include <stdint.h>

#include "common/config.h"
#include "daemon/server/sharing/settings.h"
#include "daemon/server/slurm/settings.h"
#include "proto/tcp.h"

#define SHARE_OF_DISK UINT64_MAX /* a limit on bytes that was not stated */

/* Of ended jobs. */
struct retention_limits {
    double jobs_s;
    double logs_s;
    double files_s;
    double uploads_s;
    uint64_t jobs;
    uint64_t log_bytes;
    uint64_t file_bytes;
    double every_s;
};

struct config {
    const char *folder;
    const char *socket;        /* NULL for the one in the folder */
    struct tcp_address listen; /* Its host is empty for none. */
    const char *policy;
    double node_timeout_s;
    double wait_bound_s;
    double move_cost_s;
    double energy_weight;
    double deadline_headroom;
    uint64_t reserve_bytes;
    uint64_t log_limit_bytes;
    const char *on_job_end; /* Either hook may be NULL. */
    const char *on_node_lost;
    double hook_timeout_s;
    struct retention_limits retention;
    struct sharing_settings sharing;
    struct slurm_settings slurm;
    int ready_fd; /* -1 for none */
};

/* The strings are borrowed from the source. */
int config_parse(struct config *config, struct tg_config *source, struct tg_error *err);

/* Reads the source again, and takes what may change while the daemon runs; on failure, nothing. */
int config_reload(struct config *config, struct tg_config *source, struct tg_error *err);
