/* cli.h - what one invocation of triga carries, and how its commands read their arguments.
 *
 * A command returns its exit status, or -1 with an error for main() to report. Under --json it
 * prints nothing on standard output and leaves its value in `result`, so that exactly one value is
 * printed however it ends. */
#pragma once

#include "cli/long_list.h"
#include "common/json.h"
#include "common/options.h"
#include "proto/client.h"

enum {
    EXIT_REFUSED = 2,     /* a usage error, or input that cannot be used */
    EXIT_RUN_ERROR = 125, /* `run` leaves the low statuses to the job */
    EXIT_SIGNAL = 128,    /* plus the signal's number */
};

struct cli {
    struct tg_arena arena; /* for whatever lasts until the command ends */
    struct client *client; /* does not connect until it is used */
    const char *address;
    const char *found_by; /* why that address, as in "TRIGA_SERVER" */
    bool patient;         /* waits for as long as the daemon is away */

    bool json;
    json_t *result;
    struct long_list long_list; /* part of it */
};

typedef int cli_command(struct cli *cli, int argc, char **argv, struct tg_error *err);

/* tg_parse_options(), with --json added. `handle` may be NULL if that is the only option. */
int cli_parse(struct cli *cli, const struct tg_syntax *syntax, int argc, char **argv,
              tg_option_handler *handle, void *context, struct tg_error *err);

/* The same, for a command that takes no operand. Returns 0 or -1. */
int cli_parse_bare(struct cli *cli, const struct tg_syntax *syntax, int argc, char **argv,
                   tg_option_handler *handle, void *context, struct tg_error *err);

/* The same, for a command that takes one id. */
int cli_parse_target(struct cli *cli, const struct tg_syntax *syntax, int argc, char **argv,
                     tg_option_handler *handle, void *context, Triga__Target *target,
                     struct tg_error *err);

int cli_refuse_no_id(const struct tg_syntax *syntax, struct tg_error *err); /* Returns -1. */

/* A handler for a command whose one option is a switch; the context is a bool. */
tg_option_handler cli_set_flag;

/* Refuses zero, which to the daemon means that nothing was stated. */
int cli_parse_duration(const char *text, double *seconds, struct tg_error *err);

/* The path as seen from the current folder, in the arena. Links are not resolved. */
char *cli_absolute_path(struct tg_arena *arena, const char *path, struct tg_error *err);
