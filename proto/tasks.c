#include "proto/tasks.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "common/macros.h"
#include "proto/limits.h"
#include "proto/message.h"
#include "proto/roles.h"

static const int64_t max_index = INT64_C(1) << 40;

static int64_t range_step(const Triga__IndexRange *range)
{
    return range->step ? range->step : 1;
}

static uint64_t range_size(const Triga__IndexRange *range)
{
    return (uint64_t)((range->last - range->first) / range_step(range)) + 1;
}

static bool is_range(const Triga__Sweep__Values *values)
{
    return values->form_case == TRIGA__SWEEP__VALUES__FORM_RANGE;
}

static uint64_t values_size(const Triga__Sweep__Values *values)
{
    return is_range(values) ? range_size(values->range) : 1;
}

static uint64_t sweep_size(const Triga__Sweep *sweep)
{
    uint64_t size = 0;
    for (size_t i = 0; i < sweep->n_values; i++)
        size += values_size(sweep->values[i]);
    return size;
}

/* How many combinations the sweeps from `first` on have. */
static uint64_t combinations(const Triga__JobSpec *spec, size_t first)
{
    uint64_t product = 1;
    for (size_t i = first; i < spec->n_sweeps; i++)
        product *= sweep_size(spec->sweeps[i]);
    assert(product > 0);
    return product;
}

static int check_range(const Triga__IndexRange *range, struct tg_error *err)
{
    if (range->first > range->last)
        return tg_fail(err, EINVAL,
                       "the range %" PRId64 "-%" PRId64 " runs backwards; put the lower end first",
                       range->first, range->last);
    if (range->first < -max_index || range->last > max_index)
        return tg_fail(err, EINVAL, "an index is too large; the limit is %" PRId64, max_index);
    return 0;
}

static int check_array(const Triga__JobSpec *spec, double *size, struct tg_error *err)
{
    *size = spec->n_array > 0 ? 0 : 1;
    for (size_t i = 0; i < spec->n_array; i++) {
        const Triga__IndexRange *range = spec->array[i];
        if (check_range(range, err) < 0)
            return -1;
        if (range->first < 0 || (i > 0 && range->first <= spec->array[i - 1]->last))
            return tg_fail(err, EINVAL,
                           "array indices must be 0 or more, rising, and without overlap");
        *size += (double)range_size(range);
    }
    return 0;
}

static bool is_identifier(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '_' && *c != '-' && *c != '.')
            return false;
    return isalpha((unsigned char)name[0]) || name[0] == '_';
}

static int check_sweep(const Triga__JobSpec *spec, size_t position, struct tg_error *err)
{
    const Triga__Sweep *sweep = spec->sweeps[position];
    if (!is_identifier(sweep->name) || strcmp(sweep->name, "index") == 0)
        return tg_fail(err, EINVAL,
                       "'%s' cannot name a sweep; use a word other than 'index', such as lr",
                       sweep->name);
    for (size_t i = 0; i < position; i++)
        if (strcmp(spec->sweeps[i]->name, sweep->name) == 0)
            return tg_fail(err, EINVAL, "'%s' is swept twice; list its values once", sweep->name);
    if (sweep->n_values == 0)
        return tg_fail(err, EINVAL, "the sweep '%s' has no values", sweep->name);

    for (size_t i = 0; i < sweep->n_values; i++) {
        const Triga__Sweep__Values *values = sweep->values[i];
        if (is_range(values) && check_range(values->range, err) < 0)
            return -1;
        if (!is_range(values) && bytes_hold_nul(values->text))
            return tg_fail(err, EINVAL, "a value of the sweep '%s' holds a NUL", sweep->name);
    }
    return 0;
}

int tasks_count(const Triga__JobSpec *spec, uint32_t *count, struct tg_error *err)
{
    double total; /* A double cannot overflow here, and is exact up to the limit. */
    if (check_array(spec, &total, err) < 0)
        return -1;
    if (spec->n_sweeps > MAX_SWEEPS)
        return tg_fail(err, EINVAL, "a job may have at most %d sweeps", MAX_SWEEPS);
    for (size_t i = 0; i < spec->n_sweeps; i++) {
        if (check_sweep(spec, i, err) < 0)
            return -1;
        total *= (double)sweep_size(spec->sweeps[i]);
    }

    if (spec->task_inputs[0]) {
        if (spec->n_array > 0 || spec->n_sweeps > 0 || spec->task_input_count == 0)
            return tg_fail(err, EINVAL,
                           "a job with one task for each input needs inputs, and cannot also be "
                           "an array or a sweep");
        total = spec->task_input_count;
    }
    if (spec->n_roles > 0)
        return roles_count(spec, count, err);
    if (total > MAX_TASKS)
        return tg_fail(err, EINVAL, "the job has %.0f tasks, and the limit is %d; split it", total,
                       MAX_TASKS);
    *count = (uint32_t)total;
    return 0;
}

int64_t tasks_index(const Triga__JobSpec *spec, uint32_t task)
{
    uint64_t position = task / combinations(spec, 0);
    for (size_t i = 0; i < spec->n_array; i++) {
        const Triga__IndexRange *range = spec->array[i];
        if (position < range_size(range))
            return range->first + (int64_t)position * range_step(range);
        position -= range_size(range);
    }
    return task;
}

int64_t tasks_label(const Triga__JobSpec *spec, uint32_t task)
{
    return spec->n_sweeps > 0 ? task : tasks_index(spec, task);
}

bool tasks_find_label(const Triga__JobSpec *spec, int64_t label, uint32_t *task)
{
    if (spec->n_sweeps > 0 || spec->n_array == 0) {
        struct tg_error unused;
        uint32_t count;
        *task = (uint32_t)label;
        return tasks_count(spec, &count, &unused) == 0 && label >= 0 && label < count;
    }

    *task = 0;
    for (size_t i = 0; i < spec->n_array; i++) {
        const Triga__IndexRange *range = spec->array[i];
        if (label >= range->first && label <= range->last) {
            *task += (uint32_t)((label - range->first) / range_step(range));
            return (label - range->first) % range_step(range) == 0;
        }
        *task += (uint32_t)range_size(range);
    }
    return false;
}

const char *tasks_sweep_value(const Triga__JobSpec *spec, uint32_t task, size_t sweep,
                              struct tg_arena *arena)
{
    uint64_t position = task % combinations(spec, sweep) / combinations(spec, sweep + 1);
    Triga__Sweep__Values **values = spec->sweeps[sweep]->values;
    while (position >= values_size(*values))
        position -= values_size(*values++);

    if (!is_range(*values))
        return bytes_text((*values)->text);
    const Triga__IndexRange *range = (*values)->range;
    return tg_arena_format(arena, "%" PRId64, range->first + (int64_t)position * range_step(range));
}

static bool is_placeholder(const char *text, const char *name)
{
    size_t length = strlen(name);
    return text[0] == '{' && strncmp(text + 1, name, length) == 0 && text[length + 1] == '}';
}

/* The value of the placeholder that `text` starts with, or NULL. */
static const char *look_up(const Triga__JobSpec *spec, uint32_t task, const char *text,
                           struct tg_arena *arena)
{
    if ((spec->n_array > 0 || spec->n_sweeps > 0) && is_placeholder(text, "index"))
        return tg_arena_format(arena, "%" PRId64, tasks_index(spec, task));
    if (spec->n_roles > 0 && is_placeholder(text, "rank"))
        return tg_arena_format(arena, "%" PRIu32, task);
    for (size_t i = 0; i < spec->n_sweeps; i++)
        if (is_placeholder(text, spec->sweeps[i]->name))
            return tasks_sweep_value(spec, task, i, arena);
    return NULL;
}

char *tasks_expand(const Triga__JobSpec *spec, uint32_t task, const char *text,
                   struct tg_arena *arena)
{
    struct tg_buffer out = {0};
    while (*text) {
        const char *value = look_up(spec, task, text, arena);
        if (value) {
            tg_buffer_append(&out, value, strlen(value));
            text += strcspn(text, "}") + 1;
        } else {
            size_t plain = 1 + strcspn(text + 1, "{");
            tg_buffer_append(&out, text, plain);
            text += plain;
        }
    }
    char *expanded = tg_arena_strdup(arena, tg_buffer_text(&out));
    tg_buffer_fini(&out);
    return expanded;
}
