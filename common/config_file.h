/* config_file.h - a YAML file that stands for command-line options.
 *
 * A key is a long option's name, in any case and with _ for - if one likes. A list repeats an
 * option whose help calls it "repeatable". An option without a value takes true or false. A value
 * that the help calls a SPEC may be a map: {type: gpu, count: 2} and {gpu: {count: 2}} both stand
 * for gpu:count=2. */
#pragma once

#include "common/arena.h"
#include "common/array.h"
#include "common/options.h"

/* One use of an option. */
struct tg_setting {
    const struct tg_option *option;
    const char *value; /* NULL if the option takes none */
    size_t line;       /* 0 on the command line */
};

typedef TG_ARRAY(struct tg_setting) tg_setting_list;
typedef TG_ARRAY(const struct tg_option *) tg_option_list;

/* Appends the file's settings in order; their values are in the arena. Errors give the line. */
int tg_config_file_read(const char *path, const tg_option_list *options, tg_setting_list *settings,
                        struct tg_arena *arena, struct tg_error *err);

/* Writes each option under its help: as the settings have it, or else as a comment. */
void tg_config_file_write(const tg_option_list *options, const tg_setting_list *settings,
                          FILE *out);
