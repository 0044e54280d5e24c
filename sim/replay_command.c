/* triga sim replay. */
#include <errno.h>
#include <math.h>
#include <strings.h>
#include <unistd.h>

#include "common/macros.h"
#include "common/options.h"
#include "common/units.h"
#include "policies/cost/learner.h"
#include "sim/commands.h"
#include "sim/comparison.h"
#include "sim/experiment.h"
#include "sim/readers/node_list.h"

enum {
    NODES = 1,
    POLICY,
    ESTIMATES,
    SPEEDS,
    WAIT_BOUND,
    FAIR_SHARE,
    PLOT,
    JSON,
};

static const struct tg_option options[] = {
    {NODES, "nodes", "SPEC",
     "COUNT:SHAPE, as in 3:gpu=4,model=v100, or a node list file; repeatable. A shape may also "
     "have speed= and watts=",
     0},
    {POLICY, "policy", "NAME", "a policy or a policy file (default rl); several are compared", 0},
    {ESTIMATES, "estimates", "KIND",
     "the run times that it goes by: limit, true or learned (default)", 0},
    {SPEEDS, "speeds", "FILE", "the speed table of a Gavel trace (default: the one beside it)", 0},
    {WAIT_BOUND, "wait-bound", "TIME",
     "the wait after which a job gets a reservation, or none (default 14d for Gavel, the "
     "daemon's for a triga.db, and 3d otherwise)",
     0},
    {FAIR_SHARE, "fair-share", "TIME",
     "share among the trace's users as the daemon does, with this half-life, as in 24h", 0},
    {PLOT, "plot", "FILE.svg", "draw completion times and utilisation", 0},
    {JSON, "json", NULL, "print an object, or an array of them for several policies", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga sim replay TRACE... --nodes SPEC... [OPTIONS]",
    .summary = "Runs a trace on a simulated cluster, under one policy or several.",
    .details =
        "A trace is a triga.db, an export from sacct -P, an SWF file, or a Gavel, Philly, Helios,\n"
        "Eagle, Alibaba or Azure trace, plain or gzipped. Several files are one history.\n\n"
        "  sacct -aXP -S now-90days --format JobID,User,JobName,Submit,Start,End,Elapsed,\\\n"
        "Timelimit,State,AllocTRES > history.txt\n"
        "  triga sim replay history.txt --nodes 6:gpu=4,cpu=64 --policy fifo,easy,rl",
    .groups = {options, experiment_options},
};

static const char *const estimates_names[] = {
    [REPLAY_LEARNED] = "learned",
    [REPLAY_TRUE] = "true",
    [REPLAY_LIMIT] = "limit",
};

struct request {
    const char *const *trace_paths;
    size_t trace_count;
    const char *speeds_path;
    struct sim_cluster cluster;
    struct comparison comparison;
    enum replay_estimates estimates;
    double wait_bound_s; /* NAN for the trace's */
    double half_life_s;
    struct experiment experiment;
    const char *plot_path;
    bool json;
    struct tg_arena arena;
};

static void request_fini(struct request *request)
{
    TG_FOREACH (contestant, &request->comparison.contestants) {
        policy_destroy(contestant->policy);
        replay_log_fini(&contestant->log);
    }
    TG_ARRAY_FREE(&request->comparison.contestants);
    sim_cluster_fini(&request->cluster);
    tg_arena_fini(&request->arena);
}

static bool is_file(const char *word)
{
    return access(word, F_OK) == 0;
}

static int add_policies(struct request *request, const char *list, struct tg_error *err)
{
    const char *separators = is_file(list) ? "" : ", ";
    char *rest;
    char *name = strtok_r(tg_arena_strdup(&request->arena, list), separators, &rest);
    if (!name)
        return tg_fail(err, EINVAL, "name a policy, as in rl or fifo,easy");
    for (; name; name = strtok_r(NULL, separators, &rest)) {
        struct policy *policy = policy_create(name, err);
        if (!policy) {
            err->code = EINVAL;
            return -1;
        }
        TG_PUSH(&request->comparison.contestants,
                (struct contestant){.name = name, .policy = policy});
    }
    return 0;
}

static int set_estimates(struct request *request, const char *name, struct tg_error *err)
{
    for (size_t i = 0; i < TG_COUNT(estimates_names); i++) {
        if (strcasecmp(name, estimates_names[i]) == 0) {
            request->estimates = (enum replay_estimates)i;
            return 0;
        }
    }
    return tg_fail(err, EINVAL, "choose limit, true or learned, not '%s'", name);
}

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct request *request = context;
    if (id >= EXPERIMENT_FIRST_OPTION)
        return experiment_take_option(&request->experiment, id, value, err);
    switch (id) {
    case NODES:
        return node_list_add(value, &request->cluster, err);
    case POLICY:
        return add_policies(request, value, err);
    case ESTIMATES:
        return set_estimates(request, value, err);
    case SPEEDS:
        request->speeds_path = value;
        return 0;
    case WAIT_BOUND:
        request->wait_bound_s = INFINITY;
        return strcasecmp(value, "none") == 0
                   ? 0
                   : tg_parse_duration(value, &request->wait_bound_s, err);
    case FAIR_SHARE:
        return tg_parse_duration(value, &request->half_life_s, err);
    case PLOT:
        return command_take_output(value, &request->plot_path, err);
    default:
        request->json = true;
        return 0;
    }
}

static int parse(struct request *request, int argc, char **argv, struct tg_error *err)
{
    int first = tg_parse_options(&syntax, argc, argv, take_option, request, err);
    if (first < 0 || experiment_check(&request->experiment, err) < 0)
        return -1;
    request->trace_paths = (const char *const *)argv + first;
    request->trace_count = (size_t)(argc - first);
    if (request->trace_count == 0)
        return tg_fail(err, EINVAL, "name a trace; --help lists the formats");
    if (request->cluster.nodes.count == 0)
        return tg_fail(err, EINVAL, "describe the cluster, as in --nodes 3:gpu=4,model=v100");
    return request->comparison.contestants.count ? 0 : add_policies(request, "rl", err);
}

/* Each policy starts with a cost model that knows nothing. */
static void run_contestant(struct replay replay, struct contestant *contestant)
{
    replay.core.policy = contestant->policy;
    replay.core.cost = learner_create();
    replay_run(&replay, &contestant->log);
    contestant->metrics = replay_measure(&replay, &contestant->log);
    cost_model_destroy(replay.core.cost);
}

static int compare(struct request *request, struct trace *trace, struct tg_error *err)
{
    if (trace->runs_anywhere)
        sim_cluster_open_to(&request->cluster, trace);
    if (experiment_vary(&request->experiment, trace, &request->cluster, err) < 0)
        return -1;

    struct comparison *comparison = &request->comparison;
    comparison->trace = trace;
    comparison->estimates_name = estimates_names[request->estimates];
    comparison->replay = replay_of_trace(trace, &request->cluster);
    comparison->replay.estimates = request->estimates;
    experiment_set_up(&request->experiment, &comparison->replay);
    if (!isnan(request->wait_bound_s))
        comparison->replay.core.wait_bound_s = request->wait_bound_s;
    comparison->replay.core.share_half_life_s = request->half_life_s;
    comparison->replay.core.guards_every_policy = request->half_life_s > 0;
    TG_FOREACH (contestant, &comparison->contestants)
        run_contestant(comparison->replay, contestant);

    comparison_print_dropped(comparison);
    if (request->plot_path && comparison_plot(comparison, request->plot_path, err) < 0)
        return -1;
    if (request->json)
        comparison_print_json(comparison);
    else
        comparison_print(comparison);
    return 0;
}

int command_replay(int argc, char **argv, struct tg_error *err)
{
    struct request request = {.wait_bound_s = NAN, .experiment.seed = 1};
    struct trace *trace = NULL;
    if (parse(&request, argc, argv, err) == 0)
        trace = trace_read(request.trace_paths, request.trace_count, request.speeds_path, err);
    int status = trace ? compare(&request, trace, err) : -1;
    trace_destroy(trace);
    request_fini(&request);
    return status;
}
