/* triga sim replay. */
#include <errno.h>

#include "common/json.h"
#include "common/options.h"
#include "sim/commands.h"
#include "sim/replay.h"

enum {
    NODES = 1,
    POLICY,
};

static const struct tg_option options[] = {
    {NODES, "nodes", "SPEC", "COUNT:SHAPE, as in 3:gpu=4,model=v100; repeatable", 0},
    {POLICY, "policy", "NAME", "the dispatch policy", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga sim replay TRACE --nodes SPEC... [OPTIONS]",
    .summary = "Runs a trace on a simulated cluster.",
    .groups = {options},
};

struct request {
    struct sim_cluster cluster;
    const char *policy;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct request *request = context;
    if (id == NODES)
        return sim_cluster_add_text(&request->cluster, value, err);
    request->policy = value;
    return 0;
}

int command_replay(int argc, char **argv, struct tg_error *err)
{
    struct request request = {.policy = "advantage"};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &request, err);
    if (first < 0)
        return -1;
    if (first == argc || request.cluster.nodes.count == 0)
        return tg_fail(err, EINVAL, "name a trace, and the cluster with --nodes");
    struct trace *trace = trace_read((const char *const *)argv + first, argc - first, NULL, err);
    struct policy *policy = trace ? policy_create(request.policy, err) : NULL;
    if (policy) {
        struct replay replay = replay_of_trace(trace, &request.cluster);
        replay.core.policy = policy;
        replay.core.cost = cost_history_create();
        struct replay_log log = {0};
        replay_run(&replay, &log);
        struct replay_metrics metrics = replay_measure(&replay, &log);
        printf("%zu jobs, mean completion %.0f s\n", metrics.jobs, metrics.mean_completion_s);
        replay_log_fini(&log);
        cost_model_destroy(replay.core.cost);
    }
    int status = policy ? 0 : -1;
    policy_destroy(policy);
    trace_destroy(trace);
    sim_cluster_fini(&request.cluster);
    return status;
}
