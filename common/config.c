#include "common/config.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/log.h"
#include "common/macros.h"

enum {
    OPTION_CONFIG = INT_MAX - 2, /* clear of any service's ids */
    OPTION_CHECK,
    OPTION_PRINT,
};

static const struct tg_option own_options[] = {
    {OPTION_CONFIG, "config", "FILE", "read options from this YAML file, and again on SIGHUP", 0},
    {OPTION_CHECK, "check", NULL, "check the options and the file, and exit", 0},
    {OPTION_PRINT, "print-config", NULL, "print the options as a commented file, and exit", 0},
    {0},
};

struct command_line {
    struct tg_config *config;
    const struct tg_syntax *syntax;
    tg_setting_list settings;
    const char *path;
    bool only_print;
};

void tg_config_fini(struct tg_config *config)
{
    TG_ARRAY_FREE(&config->options);
    TG_ARRAY_FREE(&config->at_start);
    TG_ARRAY_FREE(&config->in_force);
    TG_ARRAY_FREE(&config->latest);
    tg_arena_fini(&config->arena);
}

static bool is_key(const struct tg_option *option)
{
    return strcmp(option->name, "ready-fd") != 0;
}

static void copy_settings(tg_setting_list *to, const tg_setting_list *from)
{
    to->count = 0;
    TG_FOREACH (setting, from)
        TG_PUSH(to, *setting);
}

/* The command line */

static const struct tg_option *option_by_id(const struct tg_syntax *syntax, int id)
{
    for (size_t i = 0; syntax->groups[i]; i++)
        for (const struct tg_option *option = syntax->groups[i]; option->id; option++)
            if (option->id == id)
                return option;
    abort();
}

static int take_argument(void *context, int id, const char *value, struct tg_error *err)
{
    struct command_line *line = context;
    (void)err;
    if (id == OPTION_CONFIG)
        line->path = value;
    else if (id == OPTION_CHECK)
        line->config->only_check = true;
    else if (id == OPTION_PRINT)
        line->only_print = true;
    else if (!line->config->has_been_read || is_key(option_by_id(line->syntax, id)))
        TG_PUSH(&line->settings, (struct tg_setting){option_by_id(line->syntax, id), value, 0});
    return 0;
}

static int read_command_line(struct command_line *line, struct tg_error *err)
{
    struct tg_config *config = line->config;
    struct tg_syntax whole = *line->syntax;
    size_t group = 0;
    config->options.count = 0;
    for (; group < TG_COUNT(whole.groups) && whole.groups[group]; group++)
        for (const struct tg_option *option = whole.groups[group]; option->id; option++)
            if (is_key(option))
                TG_PUSH(&config->options, option);
    assert(group < TG_COUNT(whole.groups));
    whole.groups[group] = own_options;

    int first = tg_parse_options(&whole, config->argc, config->argv, take_argument, line, err);
    if (first >= 0 && first < config->argc)
        return tg_fail(err, EINVAL, "unexpected argument '%s'; --help lists the options",
                       config->argv[first]);
    return first < 0 ? -1 : 0;
}

/* The file */

/* The service may change its directory. Links stay as they are, since one may be repointed. */
static const char *absolute(const char *path, struct tg_arena *arena)
{
    char folder[PATH_MAX];
    if (path[0] == '/' || !getcwd(folder, sizeof folder))
        return path;
    return tg_arena_format(arena, "%s/%s", folder, path);
}

static bool mentions(const tg_setting_list *settings, const struct tg_option *option)
{
    TG_FOREACH (setting, settings)
        if (setting->option == option)
            return true;
    return false;
}

static int merge(struct tg_config *config, const struct command_line *line, struct tg_error *err)
{
    if (line->path && !config->path)
        config->path = absolute(line->path, &config->arena);
    tg_setting_list file = {0};
    int status = 0;
    if (config->path)
        status = tg_config_file_read(config->path, &config->options, &file, &config->arena, err);

    config->latest.count = 0;
    TG_FOREACH (setting, &file)
        if (!mentions(&line->settings, setting->option))
            TG_PUSH(&config->latest, *setting);
    TG_FOREACH (setting, &line->settings)
        TG_PUSH(&config->latest, *setting);
    TG_ARRAY_FREE(&file);
    return status;
}

static int hand_over(const struct tg_config *config, tg_option_handler *handle, void *context,
                     struct tg_error *err)
{
    TG_FOREACH (setting, &config->latest) {
        const struct tg_option *option = setting->option;
        if (handle(context, option->id, setting->value, err) == 0)
            continue;
        if (setting->line == 0)
            return tg_fail_within(err, "--%s", option->name);
        return tg_fail_within(err, "%s, line %zu: %s", config->path, setting->line, option->name);
    }
    return 0;
}

static void print_and_exit(const struct tg_config *config)
{
    const char *program = program_invocation_short_name;
    printf("# The settings of %s. Each key is one of its options: see `%s --help`.\n"
           "# After a change, run `systemctl reload %s`. It refuses a file with a\n"
           "# mistake, and the journal names any setting that needs a restart.\n",
           program, program, program);
    tg_config_file_write(&config->options, &config->latest, stdout);
    exit(fflush(stdout) == 0 ? 0 : 1);
}

int tg_config_read(struct tg_config *config, const struct tg_syntax *syntax,
                   tg_option_handler *handle, void *context, struct tg_error *err)
{
    struct command_line line = {.config = config, .syntax = syntax};
    bool failed = read_command_line(&line, err) < 0 || merge(config, &line, err) < 0;
    TG_ARRAY_FREE(&line.settings);
    if (failed || hand_over(config, handle, context, err) < 0) {
        err->code = EINVAL;
        return -1;
    }
    if (line.only_print)
        print_and_exit(config);
    if (!config->has_been_read) {
        copy_settings(&config->at_start, &config->latest);
        copy_settings(&config->in_force, &config->latest);
    }
    config->has_been_read = true;
    return 0;
}

void tg_config_say_valid(const struct tg_config *config)
{
    if (config->path)
        printf("%s is valid\n", config->path);
    else
        puts("the options are valid");
}

/* Reloading */

static void join_values(const tg_setting_list *settings, const struct tg_option *option,
                        struct tg_buffer *joined)
{
    TG_FOREACH (setting, settings)
        if (setting->option == option)
            tg_buffer_printf(joined, "%s\n", setting->value ? setting->value : "");
}

static bool differs(const tg_setting_list *before, const tg_setting_list *after,
                    const struct tg_option *option)
{
    struct tg_buffer old = {0};
    struct tg_buffer new = {0};
    join_values(before, option, &old);
    join_values(after, option, &new);
    bool changed = strcmp(tg_buffer_text(&old), tg_buffer_text(&new)) != 0;
    tg_buffer_fini(&old);
    tg_buffer_fini(&new);
    return changed;
}

static void swap_member(const struct tg_live_setting *member, char *running, char *fresh)
{
    for (size_t i = member->offset; i < member->offset + member->size; i++) {
        char byte = running[i];
        running[i] = fresh[i];
        fresh[i] = byte;
    }
}

void tg_config_adopt(struct tg_config *config, const struct tg_live_setting *live, void *running,
                     void *fresh)
{
    TG_FOREACH (option, &config->options) {
        const char *name = (*option)->name;
        const struct tg_live_setting *member = live;
        while (member->name && strcmp(member->name, name) != 0)
            member++;
        if (member->name && differs(&config->in_force, &config->latest, *option)) {
            swap_member(member, running, fresh);
            tg_log_info("%s has changed, and is in force", name);
        } else if (!member->name && differs(&config->at_start, &config->latest, *option)) {
            tg_log_warning("%s has changed, which needs a restart; jobs survive one", name);
        }
    }
    copy_settings(&config->in_force, &config->latest);
    tg_log_info("reloaded %s", config->path ? config->path : "nothing, since there is no --config");
}
