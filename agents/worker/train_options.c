#include "agents/worker/train_options.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

#include "common/units.h"

enum {
    DEFAULT_SEED = 1
};

/* Larger numbers would not survive a reader that keeps JSON's numbers as doubles. */
#define MAX_NUMBER ((INT64_C(1) << 53) - 1)

enum {
    POSITIONAL = 1,
    ALGO,
    SEED,
    STEPS,
    OUT,
    JSON
};

static const struct option known_options[] = {
    {"algo", required_argument, NULL, ALGO},   {"seed", required_argument, NULL, SEED},
    {"steps", required_argument, NULL, STEPS}, {"out", required_argument, NULL, OUT},
    {"json", no_argument, NULL, JSON},         {0},
};

static int parse_number(const char *option, const char *text, int64_t low, uint64_t *value,
                        struct tg_error *err)
{
    int64_t number;
    if (tg_parse_integer(text, low, MAX_NUMBER, &number, err) < 0)
        return tg_fail_within(err, "%s", option);
    *value = (uint64_t)number;
    return 0;
}

static int set_environment(struct train_options *options, const char *name, struct tg_error *err)
{
    if (options->plan.env)
        return tg_fail(err, EINVAL, "unexpected '%s': train takes one environment", name);
    options->plan.env = env_find(name, err);
    return options->plan.env ? 0 : -1;
}

static int apply(struct train_options *options, int option, const char *word, struct tg_error *err)
{
    switch (option) {
    case POSITIONAL:
        return set_environment(options, optarg, err);
    case ALGO:
        options->algorithm = learner_find(optarg, err);
        return options->algorithm ? 0 : -1;
    case SEED:
        return parse_number("--seed", optarg, 0, &options->plan.seed, err);
    case STEPS:
        return parse_number("--steps", optarg, 1, &options->plan.max_steps, err);
    case OUT:
        options->out_folder = optarg;
        return *optarg ? 0 : tg_fail(err, EINVAL, "--out needs a folder");
    case JSON:
        options->json = true;
        return 0;
    case ':':
        return tg_fail(err, EINVAL, "%s needs a value", word);
    default:
        return tg_fail(err, EINVAL, "unknown option %s; see triga-worker --help", word);
    }
}

/* `words` starts with a program's name, as getopt expects. */
static int parse_words(int count, char **words, struct train_options *options, struct tg_error *err)
{
    optind = 0; /* start afresh: a warm worker parses many jobs */
    for (;;) {
        const char *word = words[optind ? optind : 1];
        int option = getopt_long(count, words, "-:", known_options, NULL);
        if (option == -1)
            break;
        if (apply(options, option, word, err) < 0)
            return -1;
    }
    for (int i = optind; i < count; i++) {
        if (set_environment(options, words[i], err) < 0)
            return -1;
    }
    return 0;
}

int train_parse_options(int argc, char **argv, bool alone, struct train_options *options,
                        struct tg_error *err)
{
    *options = (struct train_options){.plan.seed = DEFAULT_SEED};
    char **words = tg_calloc((size_t)argc + 2, sizeof *words);
    words[0] = "train";
    memcpy(words + 1, argv, (size_t)argc * sizeof *words);
    int result = parse_words(argc + 1, words, options, err);
    free(words);
    if (result < 0)
        return -1;

    if (!options->plan.env)
        return tg_fail(err, EINVAL, "name an environment, as in: train CartPole-v1 --algo ppo");
    if (!options->algorithm)
        return tg_fail(err, EINVAL, "name an algorithm, as in: --algo ppo");
    if (!alone && (options->out_folder || options->json))
        return tg_fail(err, EINVAL, "--out and --json are not among a job's arguments");
    if (options->plan.max_steps == 0)
        options->plan.max_steps = options->plan.env->spec.default_steps;
    return 0;
}
