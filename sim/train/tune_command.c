/* triga sim tune, which the daemon runs for `triga policy tune`. */
#include <errno.h>

#include "common/json.h"
#include "common/macros.h"
#include "common/options.h"
#include "common/units.h"
#include "policies/rl/file.h"
#include "policies/rl/rl.h"
#include "sim/commands.h"
#include "sim/readers/node_list.h"
#include "sim/train/evolve.h"

enum {
    LEAST_JOBS = 50,
    MOST_JOBS = 20 * 1000, /* the latest */
    MOST_TASKS = 2 * 1000 * 1000,
    JOBS_PER_UPDATE = 4, /* a short history would be learned by heart */
    MOST_UPDATES = 500,
    CHECKING_EPISODES = 16,
};

static const double training_share = 0.7;
static const double learning_rate = 0.008;
static const double least_gain = 0.02;

enum {
    NODES = 1,
    SERVING,
    OUT,
    SPEEDS,
    CPU_TIME,
    SEED,
    JSON,
};

static const struct tg_option options[] = {
    {NODES, "nodes", "SPEC", "the cluster, as for replay; repeatable", 0},
    {SERVING, "serving", "POLICY", "the name or file of the policy to beat (rl)", 0},
    {OUT, "out", "FILE", "where to write the tuned policy, if it wins", 0},
    {SPEEDS, "speeds", "FILE", "the speed table of a Gavel trace", 0},
    {CPU_TIME, "cpu-time", "TIME", "the most to spend on training (60s)", 0},
    {SEED, "seed", "N", "of the training (1)", 0},
    {JSON, "json", NULL, "print the verdict as JSON", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga sim tune HISTORY --nodes SPEC... --out FILE [OPTIONS]",
    .summary =
        "Trains on the earlier jobs of a history, and keeps the result if it wins on the rest.",
    .details = "HISTORY is a triga.db, or any trace that replay reads.",
    .groups = {options},
};

struct tuning {
    struct sim_cluster cluster;
    const char *serving;
    const char *out;
    const char *speeds;
    double cpu_s;
    int64_t seed;
    bool json;
};

struct split {
    struct replay earlier;
    struct replay later;
};

struct verdict {
    struct replay_metrics serving;
    struct replay_metrics tuned;
    struct ratios on_stretches;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct tuning *tuning = context;
    switch (id) {
    case NODES:
        return node_list_add(value, &tuning->cluster, err);
    case CPU_TIME:
        if (tg_parse_duration(value, &tuning->cpu_s, err) < 0)
            return -1;
        return tuning->cpu_s > 0 ? 0 : tg_fail(err, EINVAL, "allow some time, such as 60s");
    case SEED:
        return tg_parse_integer(value, 0, INT64_MAX, &tuning->seed, err);
    case OUT:
        return command_take_output(value, &tuning->out, err);
    case SERVING:
        tuning->serving = value;
        break;
    case SPEEDS:
        tuning->speeds = value;
        break;
    default:
        tuning->json = true;
    }
    return 0;
}

static struct split split_history(struct replay history)
{
    const struct trace_job *end = history.jobs + history.job_count;
    size_t most = TG_MIN(history.job_count, (size_t)MOST_JOBS);
    size_t count = 0;
    uint64_t tasks = 0;
    while (count < most && (tasks < MOST_TASKS || count < LEAST_JOBS)) {
        count++;
        tasks += (end - count)->task_count;
    }

    struct split split = {history, history};
    split.earlier.jobs = end - count;
    split.earlier.job_count = (size_t)(training_share * (double)count);
    split.later.jobs = split.earlier.jobs + split.earlier.job_count;
    split.later.job_count = count - split.earlier.job_count;
    return split;
}

/* Takes the policy. The estimator has seen the earlier jobs, run in the same way for any policy. */
static struct replay_metrics play_later(struct split split, struct policy *policy)
{
    union rl_weights rule = rl_weights_untrained(0);
    struct replay_log log = {0};
    split.earlier.core.policy = rl_create(&rule);
    split.later.core.policy = policy;
    split.earlier.core.cost = split.later.core.cost = cost_history_create();
    replay_run(&split.earlier, &log);
    replay_run(&split.later, &log);
    struct replay_metrics metrics = replay_measure(&split.later, &log);

    replay_log_fini(&log);
    cost_model_destroy(split.later.core.cost);
    policy_destroy(split.earlier.core.policy);
    policy_destroy(policy);
    return metrics;
}

static void train(const struct tuning *tuning, const struct replay *earlier,
                  union rl_weights *weights)
{
    struct source source = source_on_cluster("earlier jobs", earlier);
    struct evolution evolution = {
        .sources = &source,
        .source_count = 1,
        .seed = (uint64_t)tuning->seed,
        .updates = (uint32_t)TG_MIN(earlier->job_count / JOBS_PER_UPDATE, (size_t)MOST_UPDATES),
        .rate = learning_rate,
        .cpu_s = tuning->cpu_s,
    };
    evolve(&evolution, weights);
}

static double gain_of(const struct verdict *verdict)
{
    double serving_s = verdict->serving.mean_completion_s;
    return serving_s > 0 ? 1 - verdict->tuned.mean_completion_s / serving_s : 0;
}

/* One replay can be won by luck, so parts of it at other paces must agree. */
static bool is_a_win(const struct verdict *verdict)
{
    return gain_of(verdict) >= least_gain && verdict->on_stretches.completion <= 1 - least_gain / 2;
}

static const char *objection(const struct verdict *verdict)
{
    double gain = gain_of(verdict);
    if (is_a_win(verdict) || gain < 0)
        return "";
    return gain >= least_gain ? ", but the gain did not hold on parts of them"
                              : ", which is too little to switch for";
}

static char *note_on(const struct verdict *verdict)
{
    double gain = gain_of(verdict);
    return tg_format(
        "On %zu later jobs that it did not train on, the tuned policy's mean completion "
        "time was %.1f%% %s%s.",
        verdict->serving.jobs, 100 * fabs(gain), gain < 0 ? "longer" : "shorter",
        objection(verdict));
}

static void report(const struct tuning *tuning, const struct verdict *verdict)
{
    char *note = note_on(verdict);
    if (tuning->json)
        tg_json_print(json_pack("{s:b, s:I, s:o, s:o, s:s}", "won", is_a_win(verdict), "jobs",
                                (json_int_t)verdict->serving.jobs, "serving_s",
                                tg_json_real(verdict->serving.mean_completion_s), "tuned_s",
                                tg_json_real(verdict->tuned.mean_completion_s), "note", note));
    else if (is_a_win(verdict))
        printf("%s It is in %s.\n", note, tuning->out);
    else
        printf("%s Nothing was written.\n", note);
    free(note);
}

static int tune(const struct tuning *tuning, const struct trace *trace, struct tg_error *err)
{
    if (trace->jobs.count < LEAST_JOBS)
        return tg_fail(err, EINVAL,
                       "tuning needs %d finished jobs, and the history has %zu; try again later",
                       LEAST_JOBS, trace->jobs.count);
    trace_print_skips(trace, stderr);
    struct rival serving;
    if (rival_load(&serving, tuning->serving, err) < 0)
        return -1;
    union rl_weights weights = serving.has_weights ? serving.weights : rl_weights_shipped();

    struct split split = split_history(replay_of_trace(trace, &tuning->cluster));
    struct verdict verdict = {.serving = play_later(split, rival_create_policy(&serving))};
    if (2 * verdict.serving.jobs < split.later.job_count)
        return tg_fail(
            err, EINVAL,
            "only %zu of the last %zu jobs fit these nodes; tune on the nodes that ran them",
            verdict.serving.jobs, split.later.job_count);

    train(tuning, &split.earlier, &weights);
    verdict.tuned = play_later(split, rl_create(&weights));
    struct source later = source_on_cluster("later jobs", &split.later);
    verdict.on_stretches = compare_on(&later, CHECKING_EPISODES, &weights, &serving);
    if (is_a_win(&verdict) && rl_file_write(tuning->out, &weights, err) < 0)
        return -1;
    report(tuning, &verdict);
    return 0;
}

/* `operands` ends with NULL. */
static struct trace *read_history(struct tuning *tuning, char **operands, struct tg_error *err)
{
    if (!operands[0] || operands[1] || tuning->cluster.nodes.count == 0 || !tuning->out) {
        tg_error_set(err, EINVAL,
                     "name one history, the cluster with --nodes, and a file with --out");
        return NULL;
    }
    struct trace *trace = trace_read((const char *const *)operands, 1, tuning->speeds, err);
    if (trace && trace->runs_anywhere)
        sim_cluster_open_to(&tuning->cluster, trace);
    return trace;
}

int command_tune(int argc, char **argv, struct tg_error *err)
{
    struct tuning tuning = {.serving = "rl", .cpu_s = 60, .seed = 1};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &tuning, err);
    struct trace *trace = first < 0 ? NULL : read_history(&tuning, argv + first, err);
    int status = trace ? tune(&tuning, trace, err) : -1;
    trace_destroy(trace);
    sim_cluster_fini(&tuning.cluster);
    return status;
}
