#include "agents/infer/labels.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>

#include "common/array.h"
#include "common/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    NAME_LIMIT_BYTES = 512
};

struct lines {
    TG_ARRAY(const char *) all; /* up to the last that is not blank */
    size_t filled_count;
};

static char *trim(char *line)
{
    line += strspn(line, " \t");
    for (size_t end = strlen(line); end > 0 && strchr(" \t", line[end - 1]); end--)
        line[end - 1] = '\0';
    return line;
}

static int split_lines(char *text, struct lines *lines, struct tg_error *err)
{
    size_t kept = 0;
    if (tg_text_starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    while (*text) {
        char *end = text + strcspn(text, "\r\n");
        char *next = end + (tg_text_starts_with(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        const char *line = trim(text);
        TG_PUSH(&lines->all, line);
        if (strlen(line) > NAME_LIMIT_BYTES)
            return tg_fail(err, EINVAL, "line %zu is over %d bytes long; give one label to a line",
                           lines->all.count, NAME_LIMIT_BYTES);
        if (*line) {
            lines->filled_count++;
            kept = lines->all.count;
        }
        text = next;
    }
    lines->all.count = kept;
    return 0;
}

/* The name in a line such as "7: cat", or NULL if it has another form. */
static const char *after_number(const char *line, unsigned long *number)
{
    if (!isdigit((unsigned char)*line))
        return NULL;
    char *end;
    *number = strtoul(line, &end, 10);
    size_t gap = strspn(end, " \t:,;");
    return gap > 0 && end[gap] ? end + gap : NULL;
}

/* Fails, naming nothing, unless every line has the number of a class of its own. */
static bool take_numbered(struct infer_labels *labels, const struct lines *lines)
{
    TG_FOREACH (line, &lines->all) {
        unsigned long number = 0;
        const char *name = after_number(*line, &number);
        if (name && number < labels->count && !labels->names[number]) {
            labels->names[number] = name;
        } else if (**line) {
            memset(labels->names, 0, labels->count * sizeof *labels->names);
            return false;
        }
    }
    return lines->filled_count > 0;
}

static int take_in_order(struct infer_labels *labels, const struct lines *lines,
                         struct tg_error *err)
{
    /* Blank lines stand for classes without a name, but only if the count needs them. */
    bool blanks_count = lines->all.count == labels->count;
    if (!blanks_count && lines->filled_count != labels->count)
        return tg_fail(err, EINVAL, "it has %zu label%s, but the model has %zu classes; %s",
                       lines->filled_count, lines->filled_count == 1 ? "" : "s", labels->count,
                       lines->filled_count + 1 == labels->count
                           ? "if class 0 is the background, add a first line for it"
                           : "give one line for each, or number the lines as in \"0 cat\"");
    size_t next = 0;
    TG_FOREACH (line, &lines->all)
        if (**line || blanks_count)
            labels->names[next++] = **line ? *line : NULL;
    return 0;
}

int infer_labels_parse(struct infer_labels *labels, const char *text, size_t size,
                       size_t class_count, struct tg_error *err)
{
    *labels = (struct infer_labels){0};
    if (memchr(text, '\0', size))
        return tg_fail(err, EINVAL, "it is not UTF-8 text; if it is UTF-16, save it as UTF-8");
    if (class_count > INFER_LABELS_LIMIT_BYTES)
        return tg_fail(err, EINVAL, "the model's %zu classes are too many to name", class_count);

    struct lines lines = {0};
    labels->count = class_count;
    labels->names = tg_arena_calloc(&labels->arena, class_count, sizeof *labels->names);
    int status = split_lines(tg_arena_memdup(&labels->arena, text, size), &lines, err);
    if (status == 0 && !take_numbered(labels, &lines))
        status = take_in_order(labels, &lines, err);
    if (status < 0)
        infer_labels_fini(labels);
    TG_ARRAY_FREE(&lines.all);
    return status;
}

void infer_labels_fini(struct infer_labels *labels)
{
    tg_arena_fini(&labels->arena);
    *labels = (struct infer_labels){0};
}

const char *infer_label(const struct infer_labels *labels, size_t class_index)
{
    return class_index < labels->count ? labels->names[class_index] : NULL;
}
