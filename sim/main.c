/* triga-sim: the program behind `triga sim`. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "common/arena.h"
#include "common/json.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/options.h"
#include "common/text.h"
#include "policies/policy.h"
#include "sim/commands.h"
#include "sim/readers/node_list.h"

enum {
    EXIT_REFUSED = 2
};

static const struct command {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv, struct tg_error *err);
} commands[] = {
    {"replay", "run a trace on a simulated cluster, under one policy or several", command_replay},
    {"predict", "measure how well a trace's run times would have been predicted", command_predict},
    {"train", "train a dispatch policy on simulated clusters", command_train},
    {"tune", "train on one cluster's history, and keep the result if it wins", command_tune},
    {"refit", "fit the cost model's trees on one cluster's history", command_refit},
};

static void print_usage(FILE *out)
{
    fputs("Usage: triga sim COMMAND ...\n\n", out);
    for (size_t i = 0; i < TG_COUNT(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\n'triga sim COMMAND --help' describes a command.\n", out);
}

/* Turns "--nodes A B" into "--nodes A --nodes=B". As an operand, B would lose its place in the
 * order, or be taken for a trace. */
static void repeat_option(int argc, char **argv, const char *option,
                          bool (*is_value)(const char *word), struct tg_arena *arena)
{
    const char *joined = tg_arena_format(arena, "%s=", option);
    for (int i = 1; i < argc; i++) {
        bool follows_a_value =
            tg_text_starts_with(argv[i - 1], joined) || (i > 1 && strcmp(argv[i - 2], option) == 0);
        if (follows_a_value && is_value(argv[i]))
            argv[i] = tg_arena_format(arena, "%s%s", joined, argv[i]);
    }
}

static int refuse_command(const char *word, struct tg_error *err)
{
    const char *names[TG_COUNT(commands)];
    for (size_t i = 0; i < TG_COUNT(commands); i++)
        names[i] = commands[i].name;
    const char *meant = tg_text_meant(word, names, TG_COUNT(names));
    if (meant)
        return tg_fail(err, EINVAL, "'%s' is not a command; did you mean 'triga sim %s'?", word,
                       meant);
    return tg_fail(err, EINVAL, "'%s' is not a command; 'triga sim --help' lists them", word);
}

static int run_command(int argc, char **argv, struct tg_error *err)
{
    for (size_t i = 0; i < TG_COUNT(commands); i++)
        if (strcmp(argv[0], commands[i].name) == 0)
            return commands[i].run(argc, argv, err);

    if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0)
        print_usage(stdout);
    else if (strcmp(argv[0], "--version") == 0)
        puts("triga-sim " TRIGA_VERSION);
    else
        return refuse_command(argv[0], err);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_REFUSED;
    }

    struct tg_arena arena = {0};
    repeat_option(argc, argv, "--nodes", node_list_is_shape, &arena);
    repeat_option(argc, argv, "--policy", policy_is_built_in, &arena);
    bool json = tg_mentions_option(argv, "--json");

    struct tg_error err;
    int status = run_command(argc - 1, argv + 1, &err);
    tg_arena_fini(&arena);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == 0)
        status = tg_fail(&err, EIO, "cannot write the results to standard output");
    if (status == 0)
        return EXIT_SUCCESS;

    tg_complain("%s", err.message);
    if (json)
        tg_json_print(json_pack("{s:o}", "error", tg_json_text(err.message)));
    return err.code == EINVAL ? EXIT_REFUSED : EXIT_FAILURE;
}
