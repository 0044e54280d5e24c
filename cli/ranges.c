#include "cli/ranges.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "common/text.h"
#include "common/units.h"
#include "proto/limits.h"
#include "proto/message.h"

static char *trim(char *text)
{
    text += strspn(text, " \t\r\n");
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

/* Cuts the next item off the list, in place. The list becomes NULL after its last. */
static char *next_item(char **list)
{
    char *item = *list;
    char *from = item;
    char *to = item;
    for (; *from && *from != ','; from++) {
        if (from[0] == '\\' && from[1] == ',')
            from++;
        *to++ = *from;
    }
    *list = *from ? from + 1 : NULL;
    *to = '\0';
    return trim(item);
}

/* Returns the text after the integer, or NULL. */
static const char *read_integer(const char *text, bool allow_padding, int64_t *value)
{
    const char *digits = text + (*text == '-');
    bool padded = digits[0] == '0' && isdigit((unsigned char)digits[1]);
    if (!isdigit((unsigned char)*digits) || (padded && !allow_padding))
        return NULL;
    char *end;
    *value = strtoll(text, &end, 10); /* One that overflows is refused later, as too large. */
    return end;
}

/* FIRST-LAST or FIRST..LAST, then perhaps :STEP. */
static bool read_range(const char *text, bool allow_padding, Triga__IndexRange *range,
                       int64_t *step)
{
    *step = 1;
    text = read_integer(text, allow_padding, &range->first);
    if (!text || (*text != '-' && !tg_text_starts_with(text, "..")))
        return false;
    text = read_integer(text + (*text == '-' ? 1 : 2), allow_padding, &range->last);
    if (text && *text == ':')
        text = read_integer(text + 1, allow_padding, step);
    return text && !*text;
}

static int set_step(Triga__IndexRange *range, int64_t step, const char *item, struct tg_error *err)
{
    if (step < 1 || step > UINT32_MAX)
        return tg_fail(err, EINVAL, "the step of '%s' is out of range; write it like 0-90:10",
                       item);
    range->step = (uint32_t)step;
    if (range->first < range->last) /* So that another range may follow the true last index. */
        range->last -= (int64_t)(((uint64_t)range->last - (uint64_t)range->first) % range->step);
    return 0;
}

static int parse_indices(const char *item, Triga__IndexRange *range, struct tg_error *err)
{
    int64_t step;
    if (read_range(item, true, range, &step))
        return set_step(range, step, item, err);
    const char *rest = read_integer(item, true, &range->first);
    if (!rest || *rest)
        return tg_fail(err, EINVAL,
                       "'%s' is not an index or a range; write 1-100, 0-90:10 or 1,5,7", item);
    range->last = range->first;
    return 0;
}

static int compare_ranges(const void *a, const void *b)
{
    const Triga__IndexRange *left = *(Triga__IndexRange *const *)a;
    const Triga__IndexRange *right = *(Triga__IndexRange *const *)b;
    return (left->first > right->first) - (left->first < right->first);
}

int ranges_add_array(Triga__JobSpec *spec, const char *text, struct tg_arena *arena,
                     struct tg_error *err)
{
    char *limit = tg_arena_strdup(arena, text);
    char *list = strsep(&limit, "%");
    if (limit) {
        int64_t most;
        if (tg_parse_integer(trim(limit), 1, UINT32_MAX, &most, err) < 0)
            return tg_fail_within(err, "after %%, say how many tasks may run at once");
        spec->most_running = (uint32_t)most;
        if (!*trim(list))
            return 0;
    }
    while (list) {
        Triga__IndexRange *range = message_new(arena, &triga__index_range__descriptor);
        if (parse_indices(next_item(&list), range, err) < 0)
            return -1;
        MESSAGE_ADD(arena, spec, array, range);
    }
    qsort(spec->array, spec->n_array, sizeof *spec->array, compare_ranges);
    return 0;
}

static int add_values(Triga__Sweep *sweep, const char *item, struct tg_arena *arena,
                      struct tg_error *err)
{
    if (!*item)
        return tg_fail(err, EINVAL, "a value of '%s' is empty; write it like lr=1e-3,3e-4",
                       sweep->name);
    Triga__Sweep__Values *values = message_new(arena, &triga__sweep__values__descriptor);
    MESSAGE_ADD(arena, sweep, values, values);

    /* Padding is not allowed here, so that a date such as 2024-01 stays text. */
    Triga__IndexRange range = TRIGA__INDEX_RANGE__INIT;
    int64_t step;
    if (read_range(item, false, &range, &step)) {
        values->form_case = TRIGA__SWEEP__VALUES__FORM_RANGE;
        values->range = tg_arena_memdup(arena, &range, sizeof range);
        return set_step(values->range, step, item, err);
    }
    values->form_case = TRIGA__SWEEP__VALUES__FORM_TEXT;
    values->text = bytes_of(item);
    return 0;
}

int ranges_add_sweep(Triga__JobSpec *spec, const char *text, struct tg_arena *arena,
                     struct tg_error *err)
{
    char *list = tg_arena_strdup(arena, text);
    Triga__Sweep *sweep = message_new(arena, &triga__sweep__descriptor);
    sweep->name = trim(strsep(&list, "="));
    if (!list)
        return tg_fail(err, EINVAL, "'%s' has no values; write it like lr=1e-3,3e-4", text);
    while (list)
        if (add_values(sweep, next_item(&list), arena, err) < 0)
            return -1;
    MESSAGE_ADD(arena, spec, sweeps, sweep);
    return 0;
}

int ranges_set_members(Triga__Role *role, const char *text, struct tg_arena *arena,
                       struct tg_error *err)
{
    Triga__IndexRange range = TRIGA__INDEX_RANGE__INIT;
    if (parse_indices(trim(tg_arena_strdup(arena, text)), &range, err) < 0 || range.step > 1 ||
        range.first < 0 || range.last < 1 || range.first > range.last || range.last > MAX_MEMBERS)
        return tg_fail(err, EINVAL, "'%s' is not a count from 1 to %d, or a range such as 2..8",
                       text, MAX_MEMBERS);
    role->least = (uint32_t)range.first;
    role->most = (uint32_t)range.last;
    return 0;
}
