/* options.h - a command line described once, in a table that both parses it and prints --help. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "common/error.h"

struct tg_option {
    int id;            /* any positive number; a zeroed option ends a group */
    const char *name;  /* without the dashes */
    const char *value; /* how the help names its value, or NULL if it takes none */
    const char *help;
    char letter; /* a short form, or 0 */
};

struct tg_syntax {
    const char *usage;   /* "triga logs [-f] ID" */
    const char *summary; /* one line */
    const char *details; /* follows the options in the help; may be NULL */
    const struct tg_option *groups[8];
    bool options_first; /* The first operand ends the options: the rest is another command's. */
};

/* `value` is NULL for an option that takes none. An error is prefixed with the option's name. */
typedef int tg_option_handler(void *context, int id, const char *value, struct tg_error *err);

/* Skips argv[0], hands over each option in order and moves the operands to the end. Returns the
 * index of the first operand, or -1. --help and --version print and exit. */
int tg_parse_options(const struct tg_syntax *syntax, int argc, char **argv,
                     tg_option_handler *handle, void *context, struct tg_error *err);

/* Whether that word comes before any "--". It needs no parsing, which may stop short of it. */
bool tg_mentions_option(char *const *argv, const char *word);

void tg_print_help(const struct tg_syntax *syntax, FILE *out);

/* Whether each use adds a value, rather than replace the last. The help says so, with that word. */
bool tg_option_is_repeatable(const struct tg_option *option);
