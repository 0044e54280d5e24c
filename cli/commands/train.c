#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "cli/attend.h"
#include "cli/commands/commands.h"
#include "cli/helper.h"
#include "cli/recipe.h"
#include "cli/shapes.h"
#include "cli/worker.h"
#include "common/log.h"

enum {
    OPTION_DETACH = 1,
    OPTION_ACTORS_ON,
    FIRST_LEARNER_OPTION = 2000, /* clear of the submission options and --json */
};

static const struct tg_option own_options[] = {
    {OPTION_DETACH, "detach", NULL, "print the job's id and return", 0},
    {OPTION_ACTORS_ON, "actors-on", "SHAPE", "as --on, for the actors; repeatable", 0},
    {0},
};

/* All of the common options but those for a command's own FPGA design, and for gangs with GPUs. */
static const char *const common_options[] = {
    "on",      "array",    "sweep",      "gang",    "spread",    "after",    "name",  "priority",
    "retries", "no-rerun", "checkpoint", "grace",   "time",      "deadline", "input", "collect",
    "out",     "cwd",      "env",        "env-all", "log-limit", NULL,
};

static const char details[] =
    "Without --out, the files go to a new folder, train-ID. A sweep with the name of one of the\n"
    "options above --detach sets that option.\n\n"
    "Examples:\n"
    "  triga train CartPole-v1 --algo ppo\n"
    "  triga train Acrobot-v1 --algo ppo --sweep lr=1e-3,3e-4 --sweep seed=1-10\n"
    "  triga train mytask.py --algo ppo --actors 2..16";

static const char usage[] = "triga train ENV --algo NAME [OPTIONS]";

struct training {
    struct submission submission;
    struct tg_option *options; /* the worker's, which are its to judge */
    const char **values;       /* of those; NULL where not given */
    bool detach;
    bool spread;
    Triga__Role actors; /* only its shapes */
};

static char *copy_text(struct tg_arena *arena, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? tg_arena_strdup(arena, text) : NULL;
}

static int ask_for_options(struct training *training, struct tg_arena *arena, struct tg_error *err)
{
    json_t *answer =
        helper_ask_sibling("triga-worker", (const char *[]){"train-options", NULL}, err);
    if (!answer)
        return -1;

    const json_t *list = json_object_get(answer, "options");
    size_t count = json_array_size(list);
    training->options = tg_arena_calloc(arena, count + 1, sizeof *training->options);
    training->values = tg_arena_calloc(arena, count + 1, sizeof *training->values);
    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(list, i);
        training->options[i] = (struct tg_option){
            .id = FIRST_LEARNER_OPTION + (int)i,
            .name = copy_text(arena, row, "name"),
            .value = copy_text(arena, row, "value"),
            .help = copy_text(arena, row, "help"),
        };
    }
    json_decref(answer);
    return 0;
}

/* The members of a plain gang are learners. */
static int resolve_alias(const struct training *training, int id)
{
    bool is_gang = id == submission_find_option("gang")->id;
    for (const struct tg_option *option = training->options; is_gang && option->id; option++)
        if (strcmp(option->name, "learners") == 0)
            return option->id;
    return id;
}

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct training *training = context;
    struct tg_arena *arena = &training->submission.cli->arena;
    id = resolve_alias(training, id);
    if (id >= FIRST_LEARNER_OPTION)
        training->values[id - FIRST_LEARNER_OPTION] = value ? value : "";
    else if (id == OPTION_DETACH)
        training->detach = true;
    else if (id == OPTION_ACTORS_ON)
        MESSAGE_ADD(arena, &training->actors, on, tg_arena_strdup(arena, value));
    else if (id == submission_find_option("spread")->id)
        training->spread = true;
    else
        return submission_take_option(&training->submission, id, value, err);
    return 0;
}

/* As in a job file's keys, any case will do, and _ for -. */
static bool names_option(const char *name, const struct tg_option *option)
{
    const char *wanted = option->name;
    for (; *name && *wanted; name++, wanted++)
        if ((*name == '_' ? '-' : tolower((unsigned char)*name)) != *wanted)
            return false;
    return !*name && !*wanted;
}

static bool is_mentioned(const struct training *training, const char *environment,
                         const char *placeholder)
{
    for (size_t i = 0; training->options[i].id; i++)
        if (training->values[i] && strstr(training->values[i], placeholder))
            return true;
    return strstr(environment, placeholder) != NULL;
}

/* One that sets no option is let through, since it may be for --env or --input. */
static int apply_sweep(struct training *training, const char *environment, const char *name,
                       struct tg_error *err)
{
    const char *placeholder = tg_arena_format(&training->submission.cli->arena, "{%s}", name);
    for (size_t i = 0; training->options[i].id; i++) {
        if (!names_option(name, &training->options[i]))
            continue;
        if (!training->values[i])
            training->values[i] = placeholder;
        if (!is_mentioned(training, environment, placeholder))
            return tg_fail(err, EINVAL, "--%s is both given and swept; leave out one of them",
                           training->options[i].name);
    }
    if (!is_mentioned(training, environment, placeholder))
        tg_complain("warning: the sweep '%s' sets no option of the training; --help lists them",
                    name);
    return 0;
}

static int vary_tasks(struct training *training, const char *environment, struct tg_error *err)
{
    const Triga__JobSpec *spec = &training->submission.spec;
    for (size_t i = 0; i < spec->n_sweeps; i++)
        if (apply_sweep(training, environment, spec->sweeps[i]->name, err) < 0)
            return -1;
    if (spec->n_array > 0 && !is_mentioned(training, environment, "{index}"))
        tg_complain(
            "warning: --array sets no option of the training; add one, as in --seed {index}");
    return 0;
}

static void add_arguments(struct training *training, const char *environment)
{
    struct submission *submission = &training->submission;
    submission_add_argument(submission, environment);
    const char *algorithm = "";
    for (size_t i = 0; training->options[i].id; i++) {
        const struct tg_option *option = &training->options[i];
        const char *value = training->values[i];
        if (value)
            submission_add_option(submission, option->name, option->value ? value : NULL);
        if (value && strcmp(option->name, "algo") == 0)
            algorithm = value;
    }
    submission->spec.program =
        tg_arena_format(&submission->cli->arena, "%s %s", environment, algorithm);
}

static int place_actors(struct training *training, struct tg_error *err)
{
    const Triga__JobSpec *spec = &training->submission.spec;
    const Triga__Role *wanted = &training->actors;
    if (wanted->n_on == 0)
        return 0;
    Triga__Role *role = spec->n_roles > 0 ? spec->roles[spec->n_roles - 1] : NULL;
    if (!role || strcmp(role->name, "actor") != 0)
        return tg_fail(err, EINVAL, "--actors-on is for actors; add --actors COUNT");
    for (size_t i = 0; i < wanted->n_on; i++)
        if (strcmp(shapes_device_type(wanted->on[i], &training->submission.cli->arena), "cpu") != 0)
            return tg_fail(err, EINVAL, "--actors-on %s cannot run actors, which run on cpu",
                           wanted->on[i]);
    role->on = wanted->on;
    role->n_on = wanted->n_on;
    return 0;
}

/* Only the worker knows whether the job is a gang, so what depends on that is judged after it. */
static int take_operands(struct training *training, int count, char **operands,
                         struct tg_error *err)
{
    struct submission *submission = &training->submission;
    if (count != 1)
        return tg_fail(err, EINVAL, "one environment is needed; the usage is: %s", usage);
    if (vary_tasks(training, operands[0], err) < 0)
        return -1;
    add_arguments(training, operands[0]);
    if (submission_check(submission, err) < 0 || worker_check(submission, err) < 0 ||
        place_actors(training, err) < 0)
        return -1;
    if (submission->spec.n_roles > 0 && submission->spec.n_sweeps > 0)
        return tg_fail(err, EINVAL,
                       "--learners and --actors take no --sweep; submit a job for each value");
    submission->spread = training->spread;
    return submission_check(submission, err);
}

static int open_training(struct training *training, struct cli *cli, struct tg_syntax *syntax,
                         struct tg_error *err)
{
    submission_init(&training->submission, cli, TRIGA__JOB_SPEC__KIND__TRAIN);
    if (ask_for_options(training, &cli->arena, err) < 0)
        return -1;
    *syntax = (struct tg_syntax){
        .usage = usage,
        .summary = "Trains a policy by reinforcement learning, and saves it with its curve.",
        .groups = {training->options, own_options,
                   submission_pick_options(common_options, &cli->arena)},
        .details = details,
    };
    return 0;
}

struct submission *train_from_recipe(const struct recipe *recipe, struct tg_error *err)
{
    struct training *training = tg_arena_calloc(&recipe->cli->arena, 1, sizeof *training);
    struct tg_syntax syntax;
    if (open_training(training, recipe->cli, &syntax, err) < 0)
        return NULL;
    int count;
    char **operands = recipe_parse(recipe, &syntax, take_option, training, &count, err);
    if (!operands)
        return NULL;
    if (take_operands(training, count, operands, err) < 0) {
        tg_error_prefix(err, "%s", recipe->origin);
        return NULL;
    }
    return &training->submission;
}

int command_train(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    struct training training = {0};
    struct tg_syntax syntax;
    if (open_training(&training, cli, &syntax, err) < 0)
        return -1;
    int first = cli_parse(cli, &syntax, argc, argv, take_option, &training, err);
    if (first < 0 || take_operands(&training, argc - first, argv + first, err) < 0)
        return -1;
    if (training.detach)
        return submission_detach(&training.submission, err);
    return attend(&training.submission, &(struct report){0}, err);
}
