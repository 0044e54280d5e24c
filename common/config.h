/* config.h - a service's settings, from its command line and the file that --config names.
 *
 * Both go through the service's one table of options and its one handler. An option on the command
 * line hides all that the file says of it. Link with -lyaml. */
#pragma once

#include "common/config_file.h"

/* Set the first two and zero the rest. */
struct tg_config {
    int argc;
    char **argv;

    const char *path; /* absolute, or NULL without --config */
    bool only_check;  /* --check */

    tg_option_list options;   /* those that a file may have */
    tg_setting_list at_start; /* the first reading */
    tg_setting_list in_force; /* the last that was adopted */
    tg_setting_list latest;
    struct tg_arena arena; /* keeps every reading's values, since handlers borrow them */
    bool has_been_read;
};

void tg_config_fini(struct tg_config *config);

/* Like tg_parse_options(), but refuses operands. It adds --config, --check and --print-config,
 * which prints and exits. Each call reads the file afresh. --ready-fd speaks of one start, so it is
 * not a key, and only the first call hands it over. */
int tg_config_read(struct tg_config *config, const struct tg_syntax *syntax,
                   tg_option_handler *handle, void *context, struct tg_error *err);

/* Answers --check, once the service has found nothing wrong. */
void tg_config_say_valid(const struct tg_config *config);

/* A setting that may change while the service runs, and the member of its struct that holds it. */
struct tg_live_setting {
    const char *name; /* NULL ends a table */
    size_t offset;
    size_t size;
};

#define TG_LIVE_SETTING(name, type, member)                                   \
    {                                                                         \
        name, offsetof(type, member), sizeof(__typeof__(((type *)0)->member)) \
    }

/* After a reading into `fresh`, swaps its live members with those of `running`. Logs what changed,
 * and what cannot until a restart. */
void tg_config_adopt(struct tg_config *config, const struct tg_live_setting *live, void *running,
                     void *fresh);
