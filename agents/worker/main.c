/* triga-worker: checks and runs inference and training jobs, for an agent or alone. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "agents/worker/kinds.h"
#include "agents/worker/serve.h"
#include "agents/worker/tools.h"
#include "agents/worker/train_options.h"
#include "common/json.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/options.h"

enum {
    SHEPHERD_FD = 3,
    EXIT_REFUSED = 2,
};

static const struct {
    const char *name;
    int (*run)(int argc, char **argv, struct tg_error *err);
} tools[] = {
    {"eval", worker_eval}, {"export", worker_export},       {"inspect", worker_inspect},
    {"pipe", worker_pipe}, {"self-test", worker_self_test},
};

static void print_usage(FILE *out)
{
    for (size_t i = 0; worker_kinds[i]; i++)
        fprintf(out, "%s\n", worker_kinds[i]->usage);
    fputs("triga-worker pipe MODEL\n"
          "  Answers inputs on a pipe, one at a time, as in a control loop.\n\n"
          "triga-worker eval POLICY\n"
          "triga-worker export POLICY\n"
          "triga-worker inspect MODEL\n"
          "triga-worker self-test\n"
          "  As the commands of triga.\n\n"
          "triga-worker check KIND ARGUMENTS...\n"
          "  Says in JSON what a job would need, or why it cannot run.\n\n"
          "triga-worker serve\n"
          "  Takes orders from the triga-shepherd that started it.\n",
          out);
}

static int check(int argc, char **argv, struct tg_error *err)
{
    const struct worker_kind *kind = worker_kind_named(argv[0]);
    if (!kind)
        return tg_fail(err, EINVAL, "check needs a kind of job; see --help");
    json_t *report = kind->check(argc, argv, err);
    if (!report)
        return -1;
    tg_json_print(report);
    return 0;
}

static int serve(struct tg_error *err)
{
    if (fcntl(SHEPHERD_FD, F_SETFD, FD_CLOEXEC) < 0)
        return tg_fail(err, EINVAL, "serve is for triga-shepherd, which opens descriptor %d for it",
                       SHEPHERD_FD);
    return worker_serve(SHEPHERD_FD, err);
}

static int run_command(int argc, char **argv, struct tg_error *err)
{
    for (size_t i = 0; i < TG_COUNT(tools); i++) {
        if (strcmp(argv[0], tools[i].name) == 0)
            return tools[i].run(argc, argv, err);
    }
    const struct worker_kind *kind = worker_kind_named(argv[0]);
    if (kind)
        return kind->run_alone(argc, argv, err);
    if (tg_mentions_option(argv, "--help") || tg_mentions_option(argv, "-h")) {
        print_usage(stdout);
        return 0;
    }
    if (strcmp(argv[0], "check") == 0)
        return check(argc - 1, argv + 1, err);
    if (strcmp(argv[0], "train-options") == 0) { /* for triga train, which offers the same */
        tg_json_print(train_describe_options());
        return 0;
    }
    if (strcmp(argv[0], "serve") == 0)
        return serve(err);
    if (strcmp(argv[0], "--version") != 0)
        return tg_fail(err, EINVAL, "there is no command %s; see --help", argv[0]);
    puts("triga-worker " TRIGA_VERSION);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_REFUSED;
    }

    struct tg_error err;
    bool wants_json = tg_mentions_option(argv, "--json");
    int status = run_command(argc - 1, argv + 1, &err);
    if (status < 0 && wants_json)
        tg_json_print(json_pack("{s:o}", "error", tg_json_text(err.message)));
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == 0)
        status = tg_fail(&err, EIO, "cannot write the results to standard output");
    if (status == 0)
        return EXIT_SUCCESS;
    tg_complain("%s", err.message);
    return err.code == EINVAL ? EXIT_REFUSED : EXIT_FAILURE;
}
