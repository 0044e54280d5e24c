#include "cli/recipe.h"

#include <errno.h>
#include <string.h>

struct parser {
    const struct tg_syntax *syntax;
    tg_option_handler *take;
    void *context;
};

static const struct tg_option *option_in(const struct tg_option *group, int id)
{
    while (group->id && group->id != id)
        group++;
    return group->id ? group : NULL;
}

static const struct tg_option *option_of(const struct tg_syntax *syntax, int id)
{
    const struct tg_option *option = NULL;
    for (size_t i = 0; !option && syntax->groups[i]; i++)
        option = option_in(syntax->groups[i], id);
    return option;
}

/* Among the arguments, a common option would escape `defaults` and the command line. */
static int take_argument(void *context, int id, const char *value, struct tg_error *err)
{
    const struct parser *parser = context;
    const char *name = option_of(parser->syntax, id)->name;
    if (option_in(submission_options, id))
        return tg_fail(err, EINVAL, "give it as the job's key '%s'", name);
    if (strcmp(name, "detach") == 0 || strcmp(name, "compare") == 0)
        return tg_fail(err, EINVAL, "it is only for the command line; leave it out");
    return parser->take(parser->context, id, value, err);
}

static int take_setting(void *context, int id, const char *value, struct tg_error *err)
{
    const struct parser *parser = context;
    if (!option_of(parser->syntax, id))
        return tg_fail(err, EINVAL, "this kind of job has no such option; leave it out");
    return parser->take(parser->context, id, value, err);
}

char **recipe_parse(const struct recipe *recipe, const struct tg_syntax *syntax,
                    tg_option_handler *take, void *context, int *count, struct tg_error *err)
{
    const struct job_entry *entry = recipe->entry;
    int argc = 1 + (int)entry->n_argv;
    char **argv = tg_arena_calloc(&recipe->cli->arena, (size_t)argc + 1, sizeof *argv);
    argv[0] = "triga";
    for (size_t i = 0; i < entry->n_argv; i++)
        argv[i + 1] = tg_arena_strdup(&recipe->cli->arena, bytes_text(entry->argv[i]));

    struct parser parser = {syntax, take, context};
    int first = tg_parse_options(syntax, argc, argv, take_argument, &parser, err);
    if (first < 0) {
        tg_error_prefix(err, "%s", recipe->origin);
        return NULL;
    }
    if (submission_hand_over(recipe->path, recipe->settings, recipe->overrides, take_setting,
                             &parser, err) < 0)
        return NULL;
    *count = argc - first;
    return argv + first;
}
