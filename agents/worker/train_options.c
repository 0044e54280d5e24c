#include "agents/worker/train_options.h"

#include <errno.h>
#include <string.h>

#include "common/macros.h"
#include "common/options.h"
#include "common/units.h"

/* Larger numbers would not survive a reader that keeps JSON's numbers as doubles. */
#define MAX_NUMBER ((INT64_C(1) << 53) - 1)

enum {
    DEFAULT_SEED = 1
};

enum {
    ALGO = 1,
    SEED,
    STEPS,
    OUT,
    JSON,
    FIRST_HYPER,
};

static const struct tg_option job_options[] = {
    {ALGO, "algo", "NAME", "the learner, such as ppo", 0},
    {SEED, "seed", "N", "the same seed gives the same policy (default 1)", 0},
    {STEPS, "steps", "N", "stop after at most N steps, or sooner once the task is solved", 0},
    {0},
};

static const struct tg_option alone_options[] = {
    {OUT, "out", "DIR", "save the policy and its learning curve there", 0},
    {JSON, "json", NULL, "print the summary as JSON, and the log on standard error", 0},
    {0},
};

static const struct tg_option *hyper_options(void)
{
    static struct tg_option options[HYPER_COUNT + 1];
    for (int i = 0; i < HYPER_COUNT; i++) {
        const struct hyper_row *row = &hyper_table[i];
        options[i] =
            (struct tg_option){FIRST_HYPER + i, row->name, row->whole ? "N" : "X", row->help, 0};
    }
    return options;
}

json_t *train_describe_options(void)
{
    json_t *list = json_array();
    const struct tg_option *groups[] = {job_options, hyper_options()};
    for (size_t i = 0; i < TG_COUNT(groups); i++) {
        for (const struct tg_option *option = groups[i]; option->id; option++)
            json_array_append_new(list, json_pack("{s:s, s:s?, s:s}", "name", option->name, "value",
                                                  option->value, "help", option->help));
    }
    return json_pack("{s:o}", "options", list);
}

static int parse_number(const char *text, int64_t low, uint64_t *value, struct tg_error *err)
{
    int64_t number;
    if (tg_parse_integer(text, low, MAX_NUMBER, &number, err) < 0)
        return -1;
    *value = (uint64_t)number;
    return 0;
}

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct train_options *options = context;
    switch (id) {
    case ALGO:
        options->algorithm = learner_find(value, err);
        return options->algorithm ? 0 : -1;
    case SEED:
        return parse_number(value, 0, &options->plan.seed, err);
    case STEPS:
        return parse_number(value, 1, &options->plan.max_steps, err);
    case OUT:
        options->out_folder = value;
        return *value ? 0 : tg_fail(err, EINVAL, "a folder is needed");
    case JSON:
        options->json = true;
        return 0;
    default:
        return hypers_parse(&options->plan.hypers, id - FIRST_HYPER, value, err);
    }
}

/* Returns the one operand. */
static const char *parse_words(int argc, char **argv, bool alone, struct train_options *options,
                               struct tg_error *err)
{
    struct tg_syntax syntax = {
        .usage = "triga-worker train ENV --algo NAME [OPTIONS]",
        .summary = "Trains a policy by reinforcement learning, here and with no cluster.",
        .groups = {job_options, hyper_options(), alone ? alone_options : NULL},
    };
    char **words = tg_calloc((size_t)argc + 2, sizeof *words);
    words[0] = "train";
    memcpy(words + 1, argv, (size_t)argc * sizeof *words);
    int first = tg_parse_options(&syntax, argc + 1, words, take_option, options, err);
    const char *operand = first == argc ? words[first] : NULL;
    if (first > argc)
        tg_error_set(err, EINVAL, "name an environment, as in: train CartPole-v1 --algo ppo");
    else if (first >= 0 && !operand)
        tg_error_set(err, EINVAL, "unexpected '%s': train takes one environment", words[first + 1]);
    free(words);
    return operand;
}

int train_parse_options(int argc, char **argv, bool alone, struct train_options *options,
                        struct tg_error *err)
{
    *options = (struct train_options){.plan.seed = DEFAULT_SEED};
    const char *env_name = parse_words(argc, argv, alone, options, err);
    if (!env_name)
        return -1;
    if (!options->algorithm)
        return tg_fail(err, EINVAL, "name an algorithm, as in: --algo ppo");
    options->plan.env = env_find(env_name, err);
    if (!options->plan.env)
        return -1;
    return learner_complete_plan(options->algorithm, &options->plan, err);
}
