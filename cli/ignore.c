#include "cli/ignore.h"

#include <errno.h>
#include <fnmatch.h>

#include "common/fs.h"
#include "common/text.h"
#include "common/units.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

struct ignore_rule {
    const char *base; /* "" or "folder/" */
    char **parts;     /* between the slashes; ends with NULL */
    bool negated;
    bool folders_only;
};

void ignore_fini(struct ignore_list *list)
{
    TG_ARRAY_FREE(&list->rules);
    tg_arena_fini(&list->arena);
}

/* Splits in place, and leaves a spare place before the first part and after the last. */
static char **split(char *path, struct tg_arena *arena, size_t *count)
{
    size_t slashes = 0;
    for (const char *c = path; *c; c++)
        slashes += *c == '/';
    char **parts = (char **)tg_arena_calloc(arena, slashes + 4, sizeof *parts) + 1;
    *count = 0;
    for (char *part; (part = strsep(&path, "/"));)
        if (*part && strcmp(part, ".") != 0)
            parts[(*count)++] = part;
    return parts;
}

static bool is_any_depth(const char *part)
{
    return part && strcmp(part, "**") == 0;
}

static char *trim(char *line)
{
    line += strspn(line, " \t");
    size_t end = strlen(line);
    while (end > 0 && strchr(" \t", line[end - 1]) && (end < 2 || line[end - 2] != '\\'))
        line[--end] = '\0';
    return line;
}

static void add_rule(struct ignore_list *list, const char *base, char *line)
{
    struct ignore_rule rule = {.base = base, .negated = line[0] == '!'};
    line += rule.negated;
    rule.folders_only = tg_text_ends_with(line, "/");
    const char *slash = strchr(line, '/');
    bool anchored = slash && slash[1];

    size_t count;
    rule.parts = split(line, &list->arena, &count);
    if (count == 0)
        return;
    if (is_any_depth(rule.parts[count - 1])) /* That is what a folder holds, not the folder. */
        rule.parts[count] = "*";
    if (!anchored)
        *--rule.parts = "**";
    TG_PUSH(&list->rules, tg_arena_memdup(&list->arena, &rule, sizeof rule));
}

void ignore_add_text(struct ignore_list *list, const char *base, const char *text)
{
    if (tg_text_starts_with(text, byte_order_mark))
        text += strlen(byte_order_mark);
    base = tg_arena_format(&list->arena, "%s%s", base, *base ? "/" : "");
    char *rest = tg_arena_strdup(&list->arena, text);
    for (char *line; (line = strsep(&rest, "\r\n"));) {
        line = trim(line);
        if (line[0] != '#')
            add_rule(list, base, line);
    }
}

int ignore_add_folder(struct ignore_list *list, const char *base, const char *folder,
                      struct tg_error *err)
{
    char *path = tg_format("%s/%s", folder, IGNORE_FILE_NAME);
    struct tg_buffer text = {0};
    int status = 0;
    if (tg_read_file(path, TG_MIB, &text, err) < 0)
        status = err->code == ENOENT ? 0 : -1;
    else if (strlen(tg_buffer_text(&text)) < text.size)
        status = tg_fail(err, EINVAL, "%s holds NUL bytes, as UTF-16 does; save it as UTF-8", path);
    else
        ignore_add_text(list, base, tg_buffer_text(&text));
    tg_buffer_fini(&text);
    free(path);
    return status;
}

/* As for "*" in a name: on a mismatch, only the latest "**" needs to take one more part. */
static bool parts_match(char *const *pattern, char *const *path)
{
    char *const *pattern_retry = NULL;
    char *const *path_retry = NULL;
    while (*path) {
        if (is_any_depth(*pattern)) {
            pattern_retry = ++pattern;
            path_retry = path;
        } else if (*pattern && fnmatch(*pattern, *path, 0) == 0) {
            pattern++;
            path++;
        } else if (pattern_retry) {
            pattern = pattern_retry;
            path = ++path_retry;
        } else {
            return false;
        }
    }
    return !*pattern;
}

static bool rule_matches(const struct ignore_rule *rule, const char *path, bool is_folder)
{
    if ((rule->folders_only && !is_folder) || !tg_text_starts_with(path, rule->base))
        return false;
    struct tg_arena arena = {0};
    size_t count;
    char **parts = split(tg_arena_strdup(&arena, path + strlen(rule->base)), &arena, &count);
    bool matches = parts_match(rule->parts, parts);
    tg_arena_fini(&arena);
    return matches;
}

bool ignore_matches(const struct ignore_list *list, const char *path, bool is_folder)
{
    for (size_t i = list->rules.count; i-- > 0;)
        if (rule_matches(list->rules.items[i], path, is_folder))
            return !list->rules.items[i]->negated;
    return false;
}
