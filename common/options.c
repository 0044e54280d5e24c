#include "common/options.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <sys/ioctl.h>

#include "common/array.h"
#include "common/buffer.h"
#include "common/macros.h"
#include "common/text.h"

enum {
    HELP_COLUMN = 26,
    HELP_WIDTH = 100,
    FIRST_LONG = 256, /* getopt's code for the first option that has no letter */
};

static const struct tg_option help_option = {1, "help", NULL, "print this help", 'h'};
static const struct tg_option version_option = {2, "version", NULL, "print the version", 0};

/* A syntax in the forms that getopt_long() takes. */
struct table {
    TG_ARRAY(const struct tg_option *) options;
    TG_ARRAY(struct option) longs;
    struct tg_buffer letters;
};

static void table_add(struct table *table, const struct tg_option *option)
{
    int code = option->letter ? option->letter : FIRST_LONG + (int)table->options.count;
    TG_PUSH(&table->options, option);
    TG_PUSH(&table->longs, (struct option){option->name, option->value != NULL, NULL, code});
    if (option->letter)
        tg_buffer_printf(&table->letters, "%c%s", option->letter, option->value ? ":" : "");
}

/* Groups come from different files, and a handler can tell options apart only by their ids. */
static bool has_id(const struct table *table, int id)
{
    TG_FOREACH (option, &table->options)
        if ((*option)->id == id)
            return true;
    return false;
}

static void table_init(struct table *table, const struct tg_syntax *syntax)
{
    *table = (struct table){0};
    tg_buffer_printf(&table->letters, "%s:", syntax->options_first ? "+" : "");
    for (size_t i = 0; i < TG_COUNT(syntax->groups) && syntax->groups[i]; i++) {
        for (const struct tg_option *option = syntax->groups[i]; option->id; option++) {
            assert(!has_id(table, option->id));
            table_add(table, option);
        }
    }
    table_add(table, &help_option);
    table_add(table, &version_option);
    TG_PUSH(&table->longs, (struct option){0});
}

static void table_fini(struct table *table)
{
    TG_ARRAY_FREE(&table->options);
    TG_ARRAY_FREE(&table->longs);
    tg_buffer_fini(&table->letters);
}

static const struct tg_option *table_find(const struct table *table, int code)
{
    for (size_t i = 0; i < table->options.count; i++)
        if (table->longs.items[i].val == code)
            return table->options.items[i];
    return NULL;
}

static int help_width(FILE *out)
{
    struct winsize size = {0};
    ioctl(fileno(out), TIOCGWINSZ, &size);
    return size.ws_col > 0 ? TG_MIN(size.ws_col, HELP_WIDTH) : HELP_WIDTH;
}

static void print_option(const struct tg_option *option, int width, FILE *out)
{
    int column = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "  ");
    column += fprintf(out, "--%s %s", option->name, option->value ? option->value : "");
    for (const char *word = option->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length > width) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", TG_MAX(HELP_COLUMN - column, 1), "", length, word);
        word += length;
    }
    fputc('\n', out);
}

void tg_print_help(const struct tg_syntax *syntax, FILE *out)
{
    struct table table;
    table_init(&table, syntax);
    fprintf(out, "Usage: %s\n\n%s\n\nOptions:\n", syntax->usage, syntax->summary);
    TG_FOREACH (option, &table.options)
        print_option(*option, help_width(out), out);
    if (syntax->details)
        fprintf(out, "\n%s\n", syntax->details);
    table_fini(&table);
}

bool tg_option_is_repeatable(const struct tg_option *option)
{
    return option->value && strstr(option->help, "repeatable");
}

static const char *option_meant(const struct table *table, const char *name)
{
    TG_ARRAY(const char *) names = {0};
    TG_FOREACH (option, &table->options)
        TG_PUSH(&names, (*option)->name);
    const char *meant = tg_text_meant(name, names.items, names.count);
    TG_ARRAY_FREE(&names);
    return meant;
}

/* The option whose help shows the name, or its singular, as a key: --on for "cpus", by " cpu=4". */
static const char *option_with_key(const struct table *table, const char *name, char **key)
{
    *key = tg_format(" %.*s=", (int)strlen(name) - tg_text_ends_with(name, "s"), name);
    TG_FOREACH (option, &table->options)
        if (strstr((*option)->help, *key))
            return (*option)->name;
    return NULL;
}

/* `word` is "--NAME" or "--NAME=VALUE". */
static int refuse_unknown(const struct table *table, const char *word, struct tg_error *err)
{
    char *name = tg_format("%.*s", (int)strcspn(word + 2, "="), word + 2);
    char *key;
    const char *holder = option_with_key(table, name, &key);
    const char *meant = option_meant(table, name);
    if (holder)
        tg_error_set(err, EINVAL, "unknown option %s; did you mean --%s%s...?", word, holder, key);
    else if (meant)
        tg_error_set(err, EINVAL, "unknown option %s; did you mean --%s?", word, meant);
    else
        tg_error_set(err, EINVAL, "unknown option %s; --help lists the options", word);
    free(key);
    free(name);
    return -1;
}

static int refuse(const struct table *table, int code, const char *word, struct tg_error *err)
{
    const struct tg_option *option = table_find(table, optopt);
    if (option && code == ':')
        return tg_fail(err, EINVAL, "--%s needs a value: --%s %s", option->name, option->name,
                       option->value);
    if (option)
        return tg_fail(err, EINVAL, "--%s takes no value", option->name);
    if (optopt)
        return tg_fail(err, EINVAL, "unknown option -%c; --help lists the options", optopt);
    return refuse_unknown(table, word, err);
}

/* getopt_long() takes the start of a name for the whole. Then --cpus would be --cpus-per-sm, and
 * any new option could break a script. Returns the word that it has just taken so, or NULL. */
static const char *find_abbreviation(const struct tg_option *option, char **argv)
{
    bool value_is_apart = option->value && optarg == argv[optind - 1];
    const char *word = argv[optind - 1 - value_is_apart];
    return strcspn(word + 2, "=") < strlen(option->name) ? word : NULL;
}

static int parse(const struct table *table, const struct tg_syntax *syntax, int argc, char **argv,
                 tg_option_handler *handle, void *context, struct tg_error *err)
{
    optind = 0; /* This also resets getopt's hidden state. */
    for (;;) {
        int long_index = -1;
        int code = getopt_long(argc, argv, table->letters.data, table->longs.items, &long_index);
        if (code == -1)
            return optind;
        const struct tg_option *option = table_find(table, code);
        if (!option)
            return refuse(table, code, argv[optind - 1], err);
        const char *abbreviation = long_index < 0 ? NULL : find_abbreviation(option, argv);
        if (abbreviation)
            return refuse_unknown(table, abbreviation, err);
        if (option == &help_option) {
            tg_print_help(syntax, stdout);
            exit(0);
        }
        if (option == &version_option) {
            puts("triga " TRIGA_VERSION);
            exit(0);
        }
        if (handle(context, option->id, option->value ? optarg : NULL, err) < 0)
            return tg_fail_within(err, "--%s", option->name);
    }
}

int tg_parse_options(const struct tg_syntax *syntax, int argc, char **argv,
                     tg_option_handler *handle, void *context, struct tg_error *err)
{
    struct table table;
    table_init(&table, syntax);
    int first_operand = parse(&table, syntax, argc, argv, handle, context, err);
    table_fini(&table);
    return first_operand;
}

bool tg_mentions_option(char *const *argv, const char *word)
{
    for (; *argv && strcmp(*argv, "--") != 0; argv++)
        if (strcmp(*argv, word) == 0)
            return true;
    return false;
}
