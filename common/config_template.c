/* config_template.c - the writing half of config_file.h. */
#include "common/config_file.h"

#include <ctype.h>

enum {
    COMMENT_WIDTH = 80
};

static void write_help(const char *help, FILE *out)
{
    int column = fprintf(out, "\n# %c", toupper((unsigned char)help[0]));
    for (const char *word = help + 1; *word;) {
        int length = 1 + (int)strcspn(word + 1, " "); /* with the space before it */
        if (column + length >= COMMENT_WIDTH)
            column = fprintf(out, "\n#");
        column += fprintf(out, "%.*s", length, word);
        word += length;
    }
    fputs(".\n", out);
}

static void write_quoted(const char *value, FILE *out)
{
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        if (iscntrl(*at))
            fprintf(out, "\\x%02x", *at);
        else
            fprintf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
    fputc('"', out);
}

static void write_placeholder(const struct tg_option *option, FILE *out)
{
    if (tg_option_is_repeatable(option))
        fprintf(out, "#%s: [%s, ...]\n", option->name, option->value);
    else
        fprintf(out, "#%s: %s\n", option->name, option->value ? option->value : "true");
}

static void write_list(const struct tg_option *option, const tg_setting_list *settings, FILE *out)
{
    TG_FOREACH (setting, settings) {
        if (setting->option == option) {
            fputs("\n  - ", out);
            write_quoted(setting->value, out);
        }
    }
}

static void write_option(const struct tg_option *option, const tg_setting_list *settings, FILE *out)
{
    const struct tg_setting *last = NULL;
    TG_FOREACH (setting, settings)
        if (setting->option == option)
            last = setting;
    if (!last) {
        write_placeholder(option, out);
        return;
    }
    fprintf(out, "%s:", option->name);
    if (!option->value) {
        fputs(" true", out);
    } else if (tg_option_is_repeatable(option)) {
        write_list(option, settings, out);
    } else {
        fputc(' ', out);
        write_quoted(last->value, out);
    }
    fputc('\n', out);
}

void tg_config_file_write(const tg_option_list *options, const tg_setting_list *settings, FILE *out)
{
    TG_FOREACH (option, options) {
        write_help((*option)->help, out);
        write_option(*option, settings, out);
    }
}
