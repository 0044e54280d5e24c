#include "common/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/macros.h"

struct unit {
    const char *names[5];
    double worth;
};

static const struct unit size_units[] = {
    {{"B", "byte", "bytes"}, 1},        {{"KiB", "K", "KB", "Ki"}, 0x1p10},
    {{"MiB", "M", "MB", "Mi"}, 0x1p20}, {{"GiB", "G", "GB", "Gi"}, 0x1p30},
    {{"TiB", "T", "TB", "Ti"}, 0x1p40},
};

static const struct unit time_units[] = {
    {{"ms"}, 1e-3},
    {{"s", "sec", "secs", "second", "seconds"}, 1},
    {{"m", "min", "mins", "minute", "minutes"}, 60},
    {{"h", "hr", "hrs", "hour", "hours"}, 3600},
    {{"d", "day", "days"}, 86400},
    {{"w", "week", "weeks"}, 7 * 86400},
};

static const double max_size_bytes = 0x1p60;
static const double max_duration_s = 3650 * 86400.0;

static const char *skip_blanks(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

int tg_parse_integer(const char *text, int64_t low, int64_t high, int64_t *value,
                     struct tg_error *err)
{
    char *end;
    errno = 0;
    long long parsed = strtoll(text, &end, 10);
    if (end == text || *skip_blanks(end))
        return tg_fail(err, EINVAL, "'%s' is not a whole number", text);
    if (errno == ERANGE || parsed < low || parsed > high)
        return tg_fail(err, EINVAL, "'%s' is out of range; use %" PRId64 " to %" PRId64, text, low,
                       high);
    *value = parsed;
    return 0;
}

int tg_parse_real(const char *text, double low, double high, double *value, struct tg_error *err)
{
    char *end;
    double parsed = strtod(text, &end);
    if (end == text || *skip_blanks(end) || isnan(parsed))
        return tg_fail(err, EINVAL, "'%s' is not a number; write it like 0.25", text);
    if (parsed < low || parsed > high)
        return tg_fail(err, EINVAL, "'%s' is out of range; use %g to %g", text, low, high);
    *value = parsed;
    return 0;
}

static const struct unit *find_unit(const struct unit *units, size_t count, const char *word,
                                    size_t length)
{
    for (const struct unit *unit = units; unit < units + count; unit++)
        for (size_t i = 0; i < TG_COUNT(unit->names) && unit->names[i]; i++)
            if (strlen(unit->names[i]) == length && strncasecmp(unit->names[i], word, length) == 0)
                return unit;
    return NULL;
}

/* Reads a number and its unit. Returns the text after them, or NULL. */
static const char *read_quantity(const char *text, const struct unit *units, size_t count,
                                 double *value)
{
    text = skip_blanks(text);
    size_t digits = strspn(text, "0123456789.");
    char *end;
    double number = strtod(text, &end);
    if (digits == 0 || end != text + digits)
        return NULL;

    const char *word = skip_blanks(end);
    size_t length = 0;
    while (isalpha((unsigned char)word[length]))
        length++;
    const struct unit *unit = find_unit(units, count, word, length);
    if (!unit)
        return NULL;
    *value = number * unit->worth;
    return skip_blanks(word + length);
}

int tg_parse_size(const char *text, uint64_t *bytes, struct tg_error *err)
{
    double value;
    const char *rest = read_quantity(text, size_units, TG_COUNT(size_units), &value);
    if (!rest || *rest)
        return tg_fail(err, EINVAL,
                       "'%s' is not a size; give a number and a unit, as in 512M or 1.5G", text);
    if (value > max_size_bytes)
        return tg_fail(err, EINVAL, "'%s' is too large a size", text);
    *bytes = (uint64_t)value;
    return 0;
}

static bool read_quantities(const char *text, double *seconds)
{
    *seconds = 0;
    do {
        double part;
        text = read_quantity(text, time_units, TG_COUNT(time_units), &part);
        if (!text)
            return false;
        *seconds += part;
    } while (*text);
    return true;
}

static bool read_clock_time(const char *text, double *seconds)
{
    *seconds = 0;
    for (int field = 0; field < 3; field++) {
        char *end;
        double part = (double)strtoul(text, &end, 10);
        if (!isdigit((unsigned char)*text) || *end != (field < 2 ? ':' : '\0'))
            return false;
        *seconds = *seconds * 60 + part;
        text = end + 1;
    }
    return true;
}

int tg_parse_duration(const char *text, double *seconds, struct tg_error *err)
{
    double value;
    if (!read_quantities(text, &value) && !read_clock_time(text, &value))
        return tg_fail(err, EINVAL,
                       "'%s' is not a duration; give a number and a unit, as in 90s, 10m or 1h30m",
                       text);
    if (value > max_duration_s)
        return tg_fail(err, EINVAL, "'%s' is too long; the limit is 3650d", text);
    *seconds = value;
    return 0;
}

int tg_parse_period(const char *text, double *seconds, struct tg_error *err)
{
    if (tg_parse_duration(text, seconds, err) < 0)
        return -1;
    return *seconds > 0 ? 0 : tg_fail(err, EINVAL, "the time must be more than zero");
}

struct tg_short_text tg_size_text(uint64_t bytes)
{
    const struct unit *unit = &size_units[TG_COUNT(size_units) - 1];
    while (unit > size_units && (double)bytes < unit->worth)
        unit--;
    struct tg_short_text out;
    snprintf(out.text, sizeof out.text, "%g %s", round((double)bytes / unit->worth * 100) / 100,
             unit->names[0]);
    return out;
}

struct tg_short_text tg_duration_text(double seconds)
{
    struct tg_short_text out = {"-"};
    if (!isfinite(seconds))
        return out;

    unsigned whole = (unsigned)TG_CLAMP(round(seconds), 0, UINT32_MAX);
    if (seconds < 0.01)
        snprintf(out.text, sizeof out.text, "%.1f ms", seconds * 1e3);
    else if (seconds < 0.9995)
        snprintf(out.text, sizeof out.text, "%.0f ms", seconds * 1e3);
    else if (whole < 60)
        snprintf(out.text, sizeof out.text, "%.*f s", seconds < 10 ? 2 : 1, seconds);
    else if (whole < 3600)
        snprintf(out.text, sizeof out.text, "%um %02us", whole / 60, whole % 60);
    else if (whole < 86400)
        snprintf(out.text, sizeof out.text, "%uh %02um", whole / 3600, whole / 60 % 60);
    else
        snprintf(out.text, sizeof out.text, "%ud %02uh", whole / 86400, whole / 3600 % 24);
    return out;
}
