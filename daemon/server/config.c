#include "daemon/server/config.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "common/options.h"
#include "common/units.h"
#include "proto/limits.h"

enum {
    OPTION_DIR = 1,
    OPTION_SOCKET,
    OPTION_LISTEN,
    OPTION_POLICY,
    OPTION_NODE_TIMEOUT,
    OPTION_WAIT_BOUND,
    OPTION_MOVE_COST,
    OPTION_ENERGY_WEIGHT,
    OPTION_DEADLINE_HEADROOM,
    OPTION_RESERVE,
    OPTION_LOG_LIMIT,
    OPTION_ON_JOB_END,
    OPTION_ON_NODE_LOST,
    OPTION_HOOK_TIMEOUT,
    OPTION_KEEP_JOBS,
    OPTION_KEEP_LOGS,
    OPTION_KEEP_FILES,
    OPTION_KEEP_UPLOADS,
    OPTION_MAX_JOBS,
    OPTION_MAX_LOGS,
    OPTION_MAX_FILES,
    OPTION_SWEEP_EVERY,
    OPTION_READY_FD,
};

static const struct config defaults = {
    .policy = "rl",
    .node_timeout_s = 60,
    .wait_bound_s = 86400,
    .move_cost_s = 120,
    .reserve_bytes = DEFAULT_RESERVE_BYTES,
    .log_limit_bytes = 256 * TG_MIB,
    .hook_timeout_s = 30,
    .retention = {.jobs_s = 90 * 86400,
                  .logs_s = 30 * 86400,
                  .files_s = 30 * 86400,
                  .uploads_s = 6 * 3600,
                  .jobs = 1000000,
                  .log_bytes = SHARE_OF_DISK,
                  .file_bytes = SHARE_OF_DISK,
                  .every_s = 3600},
    .ready_fd = -1,
};

static const struct tg_option options[] = {
    {OPTION_DIR, "dir", "FOLDER", "where the databases, files and logs are kept", 0},
    {OPTION_SOCKET, "socket", "PATH", "the socket for this host's users (default: in the folder)",
     0},
    {OPTION_LISTEN, "listen", "ADDRESS:PORT",
     "also serve invited hosts, over TLS, as in 0.0.0.0:7465 (default: no)", 0},
    {OPTION_POLICY, "policy", "NAME", "the dispatch policy (default rl)", 0},
    {OPTION_NODE_TIMEOUT, "node-timeout", "TIME",
     "a node that is silent for this long is lost (default 60s)", 0},
    {OPTION_WAIT_BOUND, "wait-bound", "TIME",
     "a job that has waited this long gets a reservation (default 24h)", 0},
    {OPTION_MOVE_COST, "move-cost", "TIME",
     "what moving a job is taken to cost, until moves have been measured (default 120s)", 0},
    {OPTION_ENERGY_WEIGHT, "energy-weight", "WEIGHT",
     "in choosing devices: from 0, for time alone (default), to 1, for energy alone", 0},
    {OPTION_DEADLINE_HEADROOM, "deadline-headroom", "SHARE",
     "keep this much of the fastest devices free for urgent deadlines, as in 0.05 (default 0)", 0},
    {OPTION_RESERVE, "reserve", "SIZE",
     "refuse new jobs when less disk space than this is free (default 256M)", 0},
    {OPTION_LOG_LIMIT, "log-limit", "SIZE",
     "keep this much of a task's output, unless its job says otherwise (default 256M)", 0},
    {OPTION_ON_JOB_END, "on-job-end", "PROGRAM", "run this when a job has ended", 0},
    {OPTION_ON_NODE_LOST, "on-node-lost", "PROGRAM", "run this when a node is lost", 0},
    {OPTION_HOOK_TIMEOUT, "hook-timeout", "TIME",
     "kill either program after this long (default 30s)", 0},
    {OPTION_KEEP_JOBS, "keep-jobs", "TIME", "forget a job this long after its end (default 90d)",
     0},
    {OPTION_KEEP_LOGS, "keep-logs", "TIME",
     "delete a job's output this long after its end (default 30d)", 0},
    {OPTION_KEEP_FILES, "keep-files", "TIME",
     "likewise its inputs and collected files (default 30d)", 0},
    {OPTION_KEEP_UPLOADS, "keep-uploads", "TIME",
     "keep files that no job holds for this long (default 6h)", 0},
    {OPTION_MAX_JOBS, "max-jobs", "N", "remember at most this many ended jobs (default 1000000)",
     0},
    {OPTION_MAX_LOGS, "max-logs", "SIZE",
     "delete the oldest logs beyond this (default a tenth of the disk)", 0},
    {OPTION_MAX_FILES, "max-files", "SIZE",
     "delete the oldest files beyond this (default a quarter of the disk)", 0},
    {OPTION_SWEEP_EVERY, "sweep-every", "TIME", "apply those seven limits this often (default 1h)",
     0},
    {OPTION_READY_FD, "ready-fd", "N", "write a byte to this descriptor once serving", 0},
    {0},
};

/* These are read from the struct each time that they are needed, so a reload can change them. */
static const struct tg_live_setting live_settings[] = {
    TG_LIVE_SETTING("user", struct config, sharing.users),
    TG_LIVE_SETTING("group", struct config, sharing.groups),
    TG_LIVE_SETTING("default-time", struct config, sharing.default_time_s),
    TG_LIVE_SETTING("max-time", struct config, sharing.max_time_s),
    TG_LIVE_SETTING("reserve", struct config, reserve_bytes),
    TG_LIVE_SETTING("keep-jobs", struct config, retention.jobs_s),
    TG_LIVE_SETTING("keep-logs", struct config, retention.logs_s),
    TG_LIVE_SETTING("keep-files", struct config, retention.files_s),
    TG_LIVE_SETTING("keep-uploads", struct config, retention.uploads_s),
    TG_LIVE_SETTING("max-jobs", struct config, retention.jobs),
    TG_LIVE_SETTING("max-logs", struct config, retention.log_bytes),
    TG_LIVE_SETTING("max-files", struct config, retention.file_bytes),
    TG_LIVE_SETTING("sweep-every", struct config, retention.every_s),
    TG_LIVE_SETTING("log-limit", struct config, log_limit_bytes),
    TG_LIVE_SETTING("on-job-end", struct config, on_job_end),
    TG_LIVE_SETTING("on-node-lost", struct config, on_node_lost),
    TG_LIVE_SETTING("hook-timeout", struct config, hook_timeout_s),
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "trigad --dir FOLDER [OPTIONS]",
    .summary = "The triga daemon: takes jobs, and places them on the nodes that join it.",
    .details = "`triga up` starts it for a local cluster, and systemd for a shared one.",
    .groups = {options, sharing_options, slurm_options},
};

static int parse_timeout(const char *value, double *timeout_s, struct tg_error *err)
{
    if (tg_parse_duration(value, timeout_s, err) < 0)
        return -1;
    return *timeout_s < 1 ? tg_fail(err, EINVAL, "use 1s or more") : 0;
}

static int parse_descriptor(const char *value, int *fd, struct tg_error *err)
{
    int64_t number;
    if (tg_parse_integer(value, 0, INT_MAX, &number, err) < 0)
        return -1;
    *fd = (int)number;
    return 0;
}

/* The daemon leaves the folder that it was started in. */
static int parse_absolute_path(const char *value, const char **path, struct tg_error *err)
{
    *path = value;
    return value[0] == '/' ? 0 : tg_fail(err, EINVAL, "give a full path, not '%s'", value);
}

static int parse_hook(const char *value, const char **program, struct tg_error *err)
{
    if (parse_absolute_path(value, program, err) < 0)
        return -1;
    return access(value, X_OK) == 0 ? 0 : tg_fail_errno(err, "cannot run %s", value);
}

static int parse_job_count(const char *value, uint64_t *count, struct tg_error *err)
{
    int64_t number;
    if (tg_parse_integer(value, 0, INT64_MAX, &number, err) < 0)
        return -1;
    *count = (uint64_t)number;
    return 0;
}

static int take_retention_option(struct retention_limits *limits, int id, const char *value,
                                 struct tg_error *err)
{
    switch (id) {
    case OPTION_KEEP_JOBS:
        return tg_parse_duration(value, &limits->jobs_s, err);
    case OPTION_KEEP_LOGS:
        return tg_parse_duration(value, &limits->logs_s, err);
    case OPTION_KEEP_FILES:
        return tg_parse_duration(value, &limits->files_s, err);
    case OPTION_KEEP_UPLOADS:
        return tg_parse_duration(value, &limits->uploads_s, err);
    case OPTION_MAX_JOBS:
        return parse_job_count(value, &limits->jobs, err);
    case OPTION_MAX_LOGS:
        return tg_parse_size(value, &limits->log_bytes, err);
    case OPTION_MAX_FILES:
        return tg_parse_size(value, &limits->file_bytes, err);
    default:
        if (tg_parse_duration(value, &limits->every_s, err) < 0)
            return -1;
        return limits->every_s < 0.1 ? tg_fail(err, EINVAL, "use 100ms or more") : 0;
    }
}

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct config *config = context;
    if (id >= SHARING_FIRST_OPTION && id <= SHARING_LAST_OPTION)
        return sharing_take_option(&config->sharing, id, value, err);
    if (id >= SLURM_FIRST_OPTION && id <= SLURM_LAST_OPTION)
        return slurm_take_option(&config->slurm, id, value, err);
    if (id >= OPTION_KEEP_JOBS && id <= OPTION_SWEEP_EVERY)
        return take_retention_option(&config->retention, id, value, err);
    switch (id) {
    case OPTION_DIR:
        config->folder = value;
        return 0;
    case OPTION_SOCKET:
        return parse_absolute_path(value, &config->socket, err);
    case OPTION_LISTEN:
        return tcp_parse(value, &config->listen, err);
    case OPTION_POLICY:
        config->policy = value;
        return 0;
    case OPTION_NODE_TIMEOUT:
        return parse_timeout(value, &config->node_timeout_s, err);
    case OPTION_WAIT_BOUND:
        return tg_parse_duration(value, &config->wait_bound_s, err);
    case OPTION_ENERGY_WEIGHT:
        return tg_parse_real(value, 0, 1, &config->energy_weight, err);
    case OPTION_DEADLINE_HEADROOM:
        return tg_parse_real(value, 0, 0.5, &config->deadline_headroom, err);
    case OPTION_MOVE_COST:
        return tg_parse_duration(value, &config->move_cost_s, err);
    case OPTION_RESERVE:
        return tg_parse_size(value, &config->reserve_bytes, err);
    case OPTION_LOG_LIMIT:
        return tg_parse_size(value, &config->log_limit_bytes, err);
    case OPTION_ON_JOB_END:
        return parse_hook(value, &config->on_job_end, err);
    case OPTION_ON_NODE_LOST:
        return parse_hook(value, &config->on_node_lost, err);
    case OPTION_HOOK_TIMEOUT:
        return parse_timeout(value, &config->hook_timeout_s, err);
    default:
        return parse_descriptor(value, &config->ready_fd, err);
    }
}

int config_parse(struct config *config, struct tg_config *source, struct tg_error *err)
{
    *config = defaults;
    config->sharing = sharing_default_settings;
    config->slurm = slurm_default_settings;
    if (tg_config_read(source, &syntax, take_option, config, err) < 0)
        return -1;
    if (!config->folder)
        return tg_fail(err, EINVAL, "say where to keep the cluster's state, with --dir FOLDER");
    return slurm_check_settings(&config->slurm, err);
}

int config_reload(struct config *config, struct tg_config *source, struct tg_error *err)
{
    struct config fresh;
    if (config_parse(&fresh, source, err) < 0)
        return -1;
    tg_config_adopt(source, live_settings, config, &fresh);
    return 0;
}
