#include "cli/cli.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/target.h"
#include "common/macros.h"
#include "common/units.h"

enum {
    OPTION_JSON = 1000
};

static const struct tg_option json_options[] = {
    {OPTION_JSON, "json", NULL, "print one JSON value on standard output", 0},
    {0},
};

struct parser {
    struct cli *cli;
    tg_option_handler *handle;
    void *context;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct parser *parser = context;
    if (id != OPTION_JSON)
        return parser->handle(parser->context, id, value, err);
    parser->cli->json = true;
    return 0;
}

int cli_parse(struct cli *cli, const struct tg_syntax *syntax, int argc, char **argv,
              tg_option_handler *handle, void *context, struct tg_error *err)
{
    struct tg_syntax extended = *syntax;
    size_t used = 0;
    while (extended.groups[used])
        used++;
    assert(used < TG_COUNT(extended.groups));
    extended.groups[used] = json_options;

    struct parser parser = {cli, handle, context};
    int first = tg_parse_options(&extended, argc, argv, take_option, &parser, err);
    if (first < 0 && tg_mentions_option(argv, "--json"))
        cli->json = true;
    return first;
}

static int refuse_operand(const struct tg_syntax *syntax, const char *operand, struct tg_error *err)
{
    return tg_fail(err, EINVAL, "unexpected '%s'; the usage is: %s", operand, syntax->usage);
}

int cli_refuse_no_id(const struct tg_syntax *syntax, struct tg_error *err)
{
    return tg_fail(err, EINVAL, "a job's id is missing; the usage is: %s", syntax->usage);
}

int cli_parse_bare(struct cli *cli, const struct tg_syntax *syntax, int argc, char **argv,
                   tg_option_handler *handle, void *context, struct tg_error *err)
{
    int first = cli_parse(cli, syntax, argc, argv, handle, context, err);
    if (first < 0)
        return -1;
    return first < argc ? refuse_operand(syntax, argv[first], err) : 0;
}

int cli_parse_target(struct cli *cli, const struct tg_syntax *syntax, int argc, char **argv,
                     tg_option_handler *handle, void *context, Triga__Target *target,
                     struct tg_error *err)
{
    int first = cli_parse(cli, syntax, argc, argv, handle, context, err);
    if (first < 0)
        return -1;
    if (first == argc)
        return cli_refuse_no_id(syntax, err);
    if (first + 1 < argc)
        return refuse_operand(syntax, argv[first + 1], err);
    return target_parse(argv[first], target, err);
}

int cli_set_flag(void *context, TG_UNUSED int id, TG_UNUSED const char *value,
                 TG_UNUSED struct tg_error *err)
{
    *(bool *)context = true;
    return 0;
}

int cli_parse_duration(const char *text, double *seconds, struct tg_error *err)
{
    if (tg_parse_duration(text, seconds, err) < 0)
        return -1;
    return *seconds > 0 ? 0 : tg_fail(err, EINVAL, "'%s' is zero; give more", text);
}

char *cli_absolute_path(struct tg_arena *arena, const char *path, struct tg_error *err)
{
    if (path[0] == '\0') {
        tg_error_set(err, EINVAL, "the path is empty");
        return NULL;
    }
    if (path[0] == '/')
        return tg_arena_strdup(arena, path);
    char *folder = getcwd(NULL, 0);
    if (!folder) {
        tg_error_set_errno(err, "cannot find the current folder");
        return NULL;
    }
    char *absolute = tg_arena_format(arena, "%s/%s", folder[1] ? folder : "", path);
    free(folder);
    return absolute;
}
