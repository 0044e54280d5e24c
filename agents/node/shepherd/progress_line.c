#include "agents/node/shepherd/progress_line.h"

#include <errno.h>
#include <math.h>
#include <strings.h>

#define SEPARATORS " \t;"

struct word {
    const char *name;
    const char *value; /* NULL without a "=" */
};

/* NAN unless the text starts with a finite number. */
static double read_number(const char *text, const char **rest)
{
    char *end;
    double number = strtod(text, &end);
    *rest = end;
    return end > text && isfinite(number) ? number : NAN;
}

static double read_whole_number(const char *text)
{
    const char *rest;
    double number = read_number(text, &rest);
    return *rest ? NAN : number;
}

static int take_share(struct gauges *gauges, const char *text, struct tg_error *err)
{
    const char *rest;
    double done = read_number(text, &rest);
    double total = *rest ? NAN : 1;
    if (strcmp(rest, "%") == 0)
        total = 100;
    else if (*rest == '/')
        total = read_whole_number(rest + 1);
    if (!(done >= 0 && done <= total && total > 0))
        return tg_fail(err, EINVAL, "progress=%.40s is no share; write it as 0.3, 30%% or 3/10",
                       text);
    gauges_set_share(gauges, done, total);
    return 0;
}

static int take_word(struct gauges *gauges, struct word word, double step, struct tg_error *err)
{
    if (!word.value)
        return tg_fail(err, EINVAL, "'%.40s' is not NAME=NUMBER, as in progress=0.3 or loss=1.2",
                       word.name);
    if (strcasecmp(word.name, "progress") == 0)
        return take_share(gauges, word.value, err);
    if (!progress_name_is_valid(word.name))
        return tg_fail(err, EINVAL,
                       "'%.40s' is no name; one has up to %d letters, digits and _./- and starts "
                       "with a letter",
                       word.name, PROGRESS_MAX_NAME_BYTES);
    double value = read_whole_number(word.value);
    if (isnan(value))
        return tg_fail(err, EINVAL, "%s=%.40s is not a finite number, such as 1.5 or 3e-4",
                       word.name, word.value);
    if (strcasecmp(word.name, "step") != 0 && !gauges_set_value(gauges, word.name, value, step))
        return tg_fail(err, EINVAL, "%s is one name too many; a task may have %d", word.name,
                       PROGRESS_MAX_NAMES);
    return 0;
}

static struct word split(char *text)
{
    size_t length = strlen(text);
    if (text[length - 1] == ',') /* as in "loss=1, accuracy=2" */
        text[length - 1] = '\0';
    char *equals = strchr(text, '=');
    if (equals)
        *equals = '\0';
    return (struct word){text, equals ? equals + 1 : NULL};
}

int progress_line_take(struct gauges *gauges, char *line, struct tg_error *err)
{
    TG_ARRAY(struct word) words = {0};
    double step = NAN;
    for (char *rest = line, *text; (text = strsep(&rest, SEPARATORS));) {
        if (!*text)
            continue;
        struct word word = split(text);
        if (word.value && strcasecmp(word.name, "step") == 0)
            step = read_whole_number(word.value);
        TG_PUSH(&words, word);
    }

    int status = 0;
    struct tg_error later;
    TG_FOREACH (word, &words)
        if (take_word(gauges, *word, step, status < 0 ? &later : err) < 0)
            status = -1;
    TG_ARRAY_FREE(&words);
    return status;
}
