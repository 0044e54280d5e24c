#include "daemon/server/config.h"

#include <errno.h>
#include <limits.h>

#include "common/options.h"
#include "common/units.h"

enum {
    OPTION_DIR = 1,
    OPTION_POLICY,
    OPTION_NODE_TIMEOUT,
    OPTION_WAIT_BOUND,
    OPTION_RESERVE,
    OPTION_LOG_LIMIT,
    OPTION_READY_FD,
};

static const struct config defaults = {
    .policy = "advantage",
    .node_timeout_s = 60,
    .wait_bound_s = 86400,
    .reserve_bytes = 256 * TG_MIB,
    .log_limit_bytes = 256 * TG_MIB,
    .ready_fd = -1,
};

static const struct tg_option options[] = {
    {OPTION_DIR, "dir", "FOLDER", "where the databases, files, logs and socket are kept", 0},
    {OPTION_POLICY, "policy", "NAME", "the dispatch policy (default advantage)", 0},
    {OPTION_NODE_TIMEOUT, "node-timeout", "TIME",
     "a node that is silent for this long is lost (default 60s)", 0},
    {OPTION_WAIT_BOUND, "wait-bound", "TIME",
     "a job that has waited this long gets a reservation (default 24h)", 0},
    {OPTION_RESERVE, "reserve", "SIZE",
     "refuse new jobs when less disk space than this is free (default 256M)", 0},
    {OPTION_LOG_LIMIT, "log-limit", "SIZE",
     "keep this much of a task's output, unless its job says otherwise (default 256M)", 0},
    {OPTION_READY_FD, "ready-fd", "N", "write a byte to this descriptor once serving", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "trigad --dir FOLDER [OPTIONS]",
    .summary = "The triga daemon: takes jobs, and places them on the nodes that join it.",
    .details = "It listens on FOLDER/trigad.sock. `triga up` starts it for a local cluster.",
    .groups = {options},
};

static int parse_node_timeout(const char *value, double *timeout_s, struct tg_error *err)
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

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct config *config = context;
    switch (id) {
    case OPTION_DIR:
        config->folder = value;
        return 0;
    case OPTION_POLICY:
        config->policy = value;
        return 0;
    case OPTION_NODE_TIMEOUT:
        return parse_node_timeout(value, &config->node_timeout_s, err);
    case OPTION_WAIT_BOUND:
        return tg_parse_duration(value, &config->wait_bound_s, err);
    case OPTION_RESERVE:
        return tg_parse_size(value, &config->reserve_bytes, err);
    case OPTION_LOG_LIMIT:
        return tg_parse_size(value, &config->log_limit_bytes, err);
    default:
        return parse_descriptor(value, &config->ready_fd, err);
    }
}

int config_parse(struct config *config, int argc, char **argv, struct tg_error *err)
{
    *config = defaults;
    int first = tg_parse_options(&syntax, argc, argv, take_option, config, err);
    if (first < 0)
        return -1;
    if (first < argc)
        return tg_fail(err, EINVAL, "unexpected argument '%s'; --help lists the options",
                       argv[first]);
    if (!config->folder)
        return tg_fail(err, EINVAL, "say where to keep the cluster's state, with --dir FOLDER");
    return 0;
}
