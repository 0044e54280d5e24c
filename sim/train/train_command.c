/* triga sim train. */
#include <errno.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/json.h"
#include "common/options.h"
#include "common/text.h"
#include "common/units.h"
#include "policies/rl/file.h"
#include "policies/rl/rl.h"
#include "policies/rules.h"
#include "sim/commands.h"
#include "sim/readers/node_list.h"
#include "sim/train/evolve.h"

static const double learning_rate = 0.012;

enum {
    OUT = 1,
    SEED,
    UPDATES,
    START,
    NODES,
    SPEEDS,
    TRACES_ONLY,
    EPISODES,
    AGAINST,
    JSON,
};

static const struct tg_option options[] = {
    {OUT, "out", "FILE", "where to write the policy", 0},
    {SEED, "seed", "N", "the same seed gives the same policy (1)", 0},
    {UPDATES, "updates", "N", "of 32 episodes each (3000); 0 only compares", 0},
    {START, "start", "POLICY", "rl or a policy file to go on from (advantage)", 0},
    {NODES, "nodes", "SPEC", "the traces' cluster, as for replay; otherwise many are drawn", 0},
    {SPEEDS, "speeds", "FILE", "the speed table of Gavel traces", 0},
    {TRACES_ONLY, "traces-only", NULL, "leave out the invented work", 0},
    {EPISODES, "episodes", "N", "from each source, to compare on afterwards (40)", 0},
    {AGAINST, "against", "POLICY", "to compare with (the one that it started from)", 0},
    {JSON, "json", NULL, "print the comparison as JSON", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga sim train [TRACE...] --out FILE [OPTIONS]",
    .summary = "Trains a dispatch policy on simulated clusters.",
    .details = "Episodes come in turn from each trace, from invented work on one node, and from\n"
               "invented work on CPUs, GPUs and FPGAs. 'triga policy use FILE' serves the result.",
    .groups = {options},
};

struct training {
    const char *out;
    const char *start;
    const char *rival;
    const char *speeds;
    int64_t seed;
    int64_t updates;
    int64_t episodes;
    bool traces_only;
    bool json;
    struct sim_cluster cluster;
    TG_ARRAY(struct trace *) traces;
    TG_ARRAY(struct source) sources;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct training *training = context;
    switch (id) {
    case SEED:
        return tg_parse_integer(value, 0, INT64_MAX, &training->seed, err);
    case UPDATES:
        return tg_parse_integer(value, 0, 1000000, &training->updates, err);
    case EPISODES:
        return tg_parse_integer(value, 1, 1000000, &training->episodes, err);
    case NODES:
        return node_list_add(value, &training->cluster, err);
    case OUT:
        return command_take_output(value, &training->out, err);
    case START:
        training->start = value;
        break;
    case AGAINST:
        training->rival = value;
        break;
    case SPEEDS:
        training->speeds = value;
        break;
    case TRACES_ONLY:
        training->traces_only = true;
        break;
    default:
        training->json = true;
    }
    return 0;
}

/* Episodes in which nothing runs would teach nothing, and take minutes to say so. */
static int check_fit(struct replay history, const char *path, struct tg_error *err)
{
    struct replay_log log = {0};
    history.estimates = REPLAY_TRUE;
    history.core.policy = fifo_create();
    replay_run(&history, &log);
    int status = 0;
    if (log.misfits == history.job_count)
        status = tg_fail(err, EINVAL, "no job of %s fits these nodes: %s", path,
                         log.first_misfit.message);
    else
        replay_print_misfits(&log, stderr);
    policy_destroy(history.core.policy);
    replay_log_fini(&log);
    return status;
}

static int add_trace(struct training *training, const char *path, struct tg_error *err)
{
    struct trace *trace = trace_read(&path, 1, training->speeds, err);
    if (!trace)
        return -1;
    TG_PUSH(&training->traces, trace);
    trace_print_skips(trace, stderr);
    if (trace->runs_anywhere && training->cluster.nodes.count)
        sim_cluster_open_to(&training->cluster, trace);

    struct replay history = replay_of_trace(trace, &training->cluster);
    struct source source = source_on_cluster(basename(path), &history);
    int status = training->cluster.nodes.count
                     ? check_fit(history, path, err)
                     : source_on_drawn_clusters(&source, basename(path), &history, err);
    if (status == 0)
        TG_PUSH(&training->sources, source);
    return status;
}

static int load_start(const struct training *training, struct rival *start,
                      union rl_weights *weights, struct tg_error *err)
{
    if (rival_load(start, training->start, err) < 0)
        return -1;
    if (!start->has_weights && strcmp(start->name, "advantage") != 0)
        return tg_fail(err, EINVAL,
                       "%s has no weights to train; start from advantage, rl or a file",
                       start->name);
    *weights = start->has_weights ? start->weights : rl_weights_untrained((uint64_t)training->seed);
    return 0;
}

static void show_progress(uint32_t done, uint32_t updates)
{
    fprintf(stderr, "update %u of %u%c", done, updates, done < updates ? '\r' : '\n');
}

/* Returns an array with an object for each source. */
static json_t *compare(const struct training *training, const union rl_weights *weights,
                       const struct rival *rival)
{
    json_t *rows = json_array();
    TG_FOREACH (source, &training->sources) {
        struct ratios ratios = compare_on(source, (uint32_t)training->episodes, weights, rival);
        json_array_append_new(rows,
                              json_pack("{s:o, s:f, s:f, s:f}", "source",
                                        tg_json_text(source->name), "completion", ratios.completion,
                                        "slowdown", ratios.slowdown, "p99_wait", ratios.p99_wait));
    }
    return rows;
}

static double percent(const json_t *row, const char *key)
{
    return 100 * (json_real_value(json_object_get(row, key)) - 1);
}

static void print_table(const struct training *training, const json_t *rows, double cpu_s)
{
    printf("Trained for %s of CPU time. Against %s, on %d new episodes from each source:\n\n",
           tg_duration_text(cpu_s).text, training->rival, (int)training->episodes);
    printf("COMPLETION  SLOWDOWN  P99 WAIT  SOURCE\n");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        char *name = tg_text_printable(training->sources.items[i].name);
        printf("%+9.1f%%  %+7.1f%%  %+7.1f%%  %s\n", percent(row, "completion"),
               percent(row, "slowdown"), percent(row, "p99_wait"), name);
        free(name);
    }
}

static int train(const struct training *training, struct tg_error *err)
{
    union rl_weights weights;
    struct rival rival;
    if (load_start(training, &rival, &weights, err) < 0 ||
        (training->rival != training->start && rival_load(&rival, training->rival, err) < 0))
        return -1;
    if (training->updates && !training->out)
        return tg_fail(err, EINVAL, "name the file to write with --out");

    struct evolution evolution = {
        .sources = training->sources.items,
        .source_count = training->sources.count,
        .seed = (uint64_t)training->seed,
        .updates = (uint32_t)training->updates,
        .rate = learning_rate,
        .cpu_s = INFINITY,
        .on_update = isatty(STDERR_FILENO) ? show_progress : NULL,
    };
    evolve(&evolution, &weights);
    double cpu_s = tg_cpu_s();
    if (training->out && rl_file_write(training->out, &weights, err) < 0)
        return -1;

    json_t *rows = compare(training, &weights, &rival);
    if (training->json)
        tg_json_print(json_pack("{s:I, s:f, s:o, s:O}", "updates", (json_int_t)training->updates,
                                "cpu_s", cpu_s, "against", tg_json_text(training->rival), "ratios",
                                rows));
    else
        print_table(training, rows, cpu_s);
    json_decref(rows);
    return 0;
}

/* `operands` ends with NULL. */
static int add_sources(struct training *training, char **operands, struct tg_error *err)
{
    if (!*operands && (training->traces_only || training->cluster.nodes.count))
        return tg_fail(err, EINVAL, "--nodes and --traces-only are for traces; name one");
    for (char **path = operands; *path; path++)
        if (add_trace(training, *path, err) < 0)
            return -1;
    if (!training->traces_only) {
        TG_PUSH(&training->sources, source_of_one_node());
        TG_PUSH(&training->sources, source_of_mixed_lab());
    }
    return 0;
}

int command_train(int argc, char **argv, struct tg_error *err)
{
    struct training training = {.start = "advantage", .seed = 1, .updates = 3000, .episodes = 40};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &training, err);
    training.rival = training.rival ? training.rival : training.start;
    int status = first < 0 ? -1 : add_sources(&training, argv + first, err);
    if (status == 0)
        status = train(&training, err);

    TG_FOREACH (trace, &training.traces)
        trace_destroy(*trace);
    TG_ARRAY_FREE(&training.traces);
    TG_ARRAY_FREE(&training.sources);
    sim_cluster_fini(&training.cluster);
    return status;
}
