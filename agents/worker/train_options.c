#include "agents/worker/train_options.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "agents/worker/option_values.h"
#include "common/macros.h"
#include "common/options.h"
#include "common/units.h"

enum {
    DEFAULT_SEED = 1,
    DEFAULT_CHECKPOINT_EVERY_S = 60,
    MAX_PROCESSES = 1024,
};

enum {
    ALGO = 1,
    SEED,
    STEPS,
    GOAL,
    ENV_ARGS,
    CHECKPOINT_EVERY,
    AS,
    TICKS,
    CHECKPOINT_DIR,
    PROCESSES,
    ON,
    OUT,
    JSON,
    FIRST_HYPER,
};

static const struct tg_option job_options[] = {
    {ALGO, "algo", "NAME", "the learner: ppo, hdql, hdpg or fixar", 0},
    {SEED, "seed", "N", "where the random numbers start (default 1)", 0},
    {STEPS, "steps", "N", "stop after at most N steps, or sooner once the task is solved", 0},
    {GOAL, "goal", "RETURN", "the mean return that solves the task, or none (default: its own)", 0},
    {ENV_ARGS, "env-args", "TEXT", "for your environment, as in: size=8,slippery=false", 0},
    {CHECKPOINT_EVERY, "checkpoint-every", "TIME", "between checkpoints (default 1m)", 0},
    {AS, "as", "FORMS", FORMS_HELP, 0},
    {TICKS, "ticks", "N", TICKS_HELP, 0},
    {0},
};

static const struct tg_option alone_options[] = {
    {ON, "on", "DEVICE", "cpu, gpu or fpga (default cpu)", 0},
    {OUT, "out", "DIR", "save the policy and its learning curve there", 0},
    {CHECKPOINT_DIR, "checkpoint-dir", "DIR", "keep a checkpoint there, and resume from it", 0},
    {PROCESSES, "processes", "N", "step Gymnasium's environments in this many (default 1)", 0},
    {JSON, "json", NULL, "print the summary as JSON, and the log on standard error", 0},
    {0},
};

static const struct tg_option *hyper_options(void)
{
    static struct tg_option options[HYPER_COUNT + 1];
    for (int i = 0; i < HYPER_COUNT; i++) {
        const struct hyper_row *row = &hyper_table[i];
        const char *number = row->whole ? "N" : "X";
        options[i] = (struct tg_option){FIRST_HYPER + i, row->name,
                                        hyper_words[i] ? "KIND" : number, row->help, 0};
    }
    return options;
}

json_t *train_describe_options(void)
{
    json_t *list = json_array();
    const struct tg_option *groups[] = {job_options, hyper_options(), scheme_options};
    for (size_t i = 0; i < TG_COUNT(groups); i++) {
        for (const struct tg_option *option = groups[i]; option->id; option++)
            json_array_append_new(list, json_pack("{s:s, s:s?, s:s}", "name", option->name, "value",
                                                  option->value, "help", option->help));
    }
    return json_pack("{s:o}", "options", list);
}

static int parse_goal(const char *text, struct train_options *options, struct tg_error *err)
{
    options->has_goal = true;
    options->goal = NAN;
    if (strcasecmp(text, "none") == 0)
        return 0;
    return tg_parse_real(text, -FLT_MAX, FLT_MAX, &options->goal, err);
}

static int take_folder(const char *text, const char **folder, struct tg_error *err)
{
    *folder = text;
    return *text ? 0 : tg_fail(err, EINVAL, "a folder is needed");
}

void train_choose_device(struct train_options *options, const char *type)
{
    options->plan.device = strcasecmp(type, "cpu") == 0 ? NULL : type;
}

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct train_options *options = context;
    if (id >= FIRST_SCHEME_OPTION)
        return scheme_take_option(&options->gang, id, value, err);
    switch (id) {
    case ALGO:
        options->algorithm = learner_find(value, err);
        return options->algorithm ? 0 : -1;
    case SEED:
        return parse_count(value, 0, MAX_COUNT, &options->plan.seed, err);
    case STEPS:
        return parse_count(value, 1, MAX_COUNT, &options->plan.max_steps, err);
    case GOAL:
        return parse_goal(value, options, err);
    case ENV_ARGS:
        options->env.arguments = *value ? value : NULL;
        return 0;
    case CHECKPOINT_EVERY:
        return parse_interval(value, &options->checkpoint_every_s, err);
    case AS:
        return forms_parse(&options->forms, value, err);
    case TICKS:
        return forms_parse_ticks(&options->forms, value, err);
    case CHECKPOINT_DIR:
        return take_folder(value, &options->checkpoint_folder, err);
    case PROCESSES:
        return parse_small_count(value, 1, MAX_PROCESSES, &options->env.processes, err);
    case ON:
        train_choose_device(options, value);
        return 0;
    case OUT:
        return take_folder(value, &options->out_folder, err);
    case JSON:
        options->json = true;
        return 0;
    default:
        return hypers_parse(&options->plan.hypers, id - FIRST_HYPER, value, err);
    }
}

static int parse_words(int argc, char **argv, struct train_options *options, struct tg_error *err)
{
    struct tg_syntax syntax = {
        .usage = "triga-worker train ENV --algo NAME [OPTIONS]",
        .summary = "Trains a policy by reinforcement learning, here and with no cluster.",
        .groups = {job_options, hyper_options(), scheme_options,
                   options->is_alone ? alone_options : NULL},
    };
    int first = tg_parse_options(&syntax, argc, argv, take_option, options, err);
    if (first < 0)
        return -1;
    if (first == argc)
        return tg_fail(err, EINVAL, "name an environment, as in: train CartPole-v1 --algo ppo");
    if (first + 1 < argc)
        return tg_fail(err, EINVAL, "unexpected '%s': train takes one environment",
                       argv[first + 1]);
    options->env.name = argv[first];
    return 0;
}

int train_parse_options(int argc, char **argv, bool alone, struct train_options *options,
                        struct tg_error *err)
{
    *options = (struct train_options){.is_alone = alone, .plan.seed = DEFAULT_SEED};
    if (parse_words(argc, argv, options, err) < 0)
        return -1;
    if (!options->algorithm)
        return tg_fail(err, EINVAL, "name an algorithm, as in: --algo ppo");
    if (options->checkpoint_every_s == 0)
        options->checkpoint_every_s = DEFAULT_CHECKPOINT_EVERY_S;
    else if (alone && !options->checkpoint_folder)
        return tg_fail(err, EINVAL, "--checkpoint-every needs a folder; add --checkpoint-dir DIR");
    return scheme_settle(&options->gang, err);
}

static int complete_plan(struct train_options *options, struct tg_error *err)
{
    struct learner_plan *plan = &options->plan;
    const struct scheme *scheme = &options->gang.scheme;
    if (scheme->kind == SCHEME_NONE)
        return learner_complete_plan(options->algorithm, plan, err);

    /* A gang takes more steps for each update, and needs about as many updates. */
    if (plan->max_steps == 0)
        plan->max_steps = plan->env->spec.default_steps * scheme->most;
    if (learner_complete_plan(options->algorithm, plan, err) < 0)
        return -1;
    return scheme_check(scheme, options->algorithm, plan, err);
}

/* The learners that take no --depth have no layers of ReLUs. */
static int check_forms(const struct train_options *options, struct tg_error *err)
{
    size_t hidden_layers = (size_t)options->plan.hypers.values[HYPER_DEPTH];
    return forms_check(&options->forms, NETWORK_RELU, hidden_layers, err);
}

/* In a cluster the number is that of the job's CPUs, which nobody has asked to be used. */
static int check_processes(const struct train_options *options, struct tg_error *err)
{
    const struct learner_plan *plan = &options->plan;
    if (!options->is_alone || options->env.processes <= 1)
        return 0;
    if (!plan->env->has_processes)
        return tg_fail(err, EINVAL,
                       "--processes is for Gymnasium's environments; to use more cores on %s, "
                       "give --learners or --actors",
                       plan->env->spec.name);
    size_t envs = plan->hypers.set[HYPER_ENVS] ? hypers_whole(&plan->hypers, HYPER_ENVS) : 1;
    if (options->env.processes > envs)
        return tg_fail(err, EINVAL, "each process needs an environment; lower --processes to %zu",
                       envs);
    return 0;
}

int train_open_environment(struct train_options *options, struct tg_error *err)
{
    struct learner_plan *plan = &options->plan;
    options->stated = plan->hypers;
    plan->env = env_open(&options->env, err);
    if (!plan->env)
        return -1;
    if (complete_plan(options, err) == 0 && check_forms(options, err) == 0 &&
        check_processes(options, err) == 0)
        return 0;
    env_close(plan->env);
    return -1;
}

void train_describe_run(const struct train_options *options, struct tg_buffer *text)
{
    const struct env_spec *spec = &options->plan.env->spec;
    tg_buffer_printf(text, "%s --algo %s --seed %" PRIu64, spec->name, options->algorithm->name,
                     options->plan.seed);
    scheme_describe(&options->gang.scheme, text);
    if (spec->arguments)
        tg_buffer_printf(text, " --env-args %s", spec->arguments);
    for (enum hyper id = 0; id < HYPER_COUNT; id++) {
        const struct hyper_row *row = &hyper_table[id];
        if (!options->stated.set[id])
            continue;
        if (hyper_words[id])
            tg_buffer_printf(text, " --%s %s", row->name,
                             hyper_words[id][hypers_whole(&options->stated, id)]);
        else
            tg_buffer_printf(text, " --%s %.9g", row->name, options->stated.values[id]);
    }
}
