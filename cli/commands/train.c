#include <errno.h>
#include <string.h>

#include "cli/attend.h"
#include "cli/commands/commands.h"
#include "cli/worker.h"

enum {
    OPTION_ALGO = 1,
    OPTION_SEED,
    OPTION_STEPS,
    OPTION_DETACH,
};

/* In the order of their ids. Those before --detach are the worker's to judge. */
static const struct tg_option options[] = {
    {OPTION_ALGO, "algo", "NAME", "the learner, such as ppo", 0},
    {OPTION_SEED, "seed", "N", "the same seed gives the same policy (default 1)", 0},
    {OPTION_STEPS, "steps", "N", "stop after N steps, or sooner once the task is solved", 0},
    {OPTION_DETACH, "detach", NULL, "print the job's id and return", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga train ENV --algo NAME [OPTIONS]",
    .summary = "Trains a policy by reinforcement learning, and saves it with its learning curve.",
    .groups = {options, submission_options},
    .details =
        "Without --out, the files go to a new folder, train-ID. A sweep named algo, seed or\n"
        "steps sets that option.\n\n"
        "Examples:\n"
        "  triga train CartPole-v1 --algo ppo\n"
        "  triga train Acrobot-v1 --algo ppo --sweep seed=1-10 --out 'runs/seed-{seed}'",
};

struct training {
    struct submission submission;
    const char *values[OPTION_DETACH]; /* by id */
    bool detach;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct training *training = context;
    if (id > OPTION_DETACH)
        return submission_take_option(&training->submission, id, value, err);
    if (id == OPTION_DETACH)
        training->detach = true;
    else
        training->values[id] = value;
    return 0;
}

static const char *placeholder_if_swept(struct submission *submission, const char *name)
{
    for (size_t i = 0; i < submission->spec.n_sweeps; i++)
        if (strcmp(submission->spec.sweeps[i]->name, name) == 0)
            return tg_arena_format(&submission->cli->arena, "{%s}", name);
    return NULL;
}

static void add_arguments(struct training *training, const char *environment)
{
    struct submission *submission = &training->submission;
    submission_add_argument(submission, environment);
    for (int id = OPTION_ALGO; id < OPTION_DETACH; id++) {
        const char *name = options[id - 1].name;
        if (!training->values[id])
            training->values[id] = placeholder_if_swept(submission, name);
        if (training->values[id])
            submission_add_option(submission, name, training->values[id]);
    }
    const char *algorithm = training->values[OPTION_ALGO];
    submission->spec.program =
        tg_arena_format(&submission->cli->arena, "%s %s", environment, algorithm ? algorithm : "");
}

int command_train(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    struct training training = {0};
    struct submission *submission = &training.submission;
    submission_init(submission, cli, TRIGA__JOB_SPEC__KIND__TRAIN);
    int first = cli_parse(cli, &syntax, argc, argv, take_option, &training, err);
    if (first < 0)
        return -1;
    if (argc - first != 1)
        return tg_fail(err, EINVAL, "one environment is needed; the usage is: %s", syntax.usage);

    add_arguments(&training, argv[first]);
    if (submission_check(submission, err) < 0 || worker_check(submission, err) < 0)
        return -1;
    if (training.detach)
        return submission_detach(submission, err);
    return attend(submission, &(struct report){0}, err);
}
