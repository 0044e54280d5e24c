#include "agents/node/shepherd/gauges.h"

#include <math.h>
#include <stdio.h>

struct point {
    double step;
    double value;
};

struct gauge {
    char name[PROGRESS_MAX_NAME_BYTES + 1];
    struct point latest;
    uint64_t reports;
    uint64_t stride; /* Point N of the curve is report N * stride, counting both from 0. */
    size_t count;
    size_t told;
    struct point curve[PROGRESS_CURVE_POINTS];
};

void gauges_fini(struct gauges *gauges)
{
    TG_FOREACH (gauge, &gauges->list)
        free(*gauge);
    TG_ARRAY_FREE(&gauges->list);
    *gauges = (struct gauges){0};
}

void gauges_set_share(struct gauges *gauges, double done, double total)
{
    gauges->done = done;
    gauges->total = total;
    gauges->has_news = true;
}

static struct gauge *find_or_add(struct gauges *gauges, const char *name)
{
    TG_FOREACH (gauge, &gauges->list)
        if (strcmp((*gauge)->name, name) == 0)
            return *gauge;
    if (gauges->list.count == PROGRESS_MAX_NAMES)
        return NULL;
    struct gauge *gauge = TG_NEW(struct gauge);
    snprintf(gauge->name, sizeof gauge->name, "%s", name);
    gauge->stride = 1;
    TG_PUSH(&gauges->list, gauge);
    return gauge;
}

static void thin(struct gauge *gauge)
{
    gauge->count /= 2;
    for (size_t i = 1; i < gauge->count; i++)
        gauge->curve[i] = gauge->curve[2 * i];
    gauge->told = (gauge->told + 1) / 2;
    gauge->stride *= 2;
}

bool gauges_set_value(struct gauges *gauges, const char *name, double value, double step)
{
    struct gauge *gauge = find_or_add(gauges, name);
    if (!gauge)
        return false;
    bool is_on_curve = gauge->reports++ % gauge->stride == 0;
    gauge->latest = (struct point){isnan(step) ? (double)gauge->reports : step, value};
    if (is_on_curve)
        gauge->curve[gauge->count++] = gauge->latest;
    if (gauge->count == PROGRESS_CURVE_POINTS)
        thin(gauge);
    gauges->has_news = true;
    return true;
}

void gauges_absorb(struct gauges *gauges, const Triga__Progress *progress)
{
    gauges_set_share(gauges, progress->done, progress->total);
    gauges->may_end_early = progress->may_end_early;
    for (size_t i = 0; i < progress->n_values; i++) {
        const Triga__NamedValue *given = progress->values[i];
        if (progress_value_is_valid(given))
            gauges_set_value(gauges, given->name, given->value, given->step);
    }
}

static Triga__NamedValue *describe_point(const char *name, struct point point,
                                         struct tg_arena *arena)
{
    Triga__NamedValue *value = message_new(arena, &triga__named_value__descriptor);
    value->name = (char *)name;
    value->step = point.step;
    value->value = point.value;
    return value;
}

static Triga__Progress *describe(const struct gauges *gauges, bool is_last, struct tg_arena *arena)
{
    Triga__Progress *progress = message_new(arena, &triga__progress__descriptor);
    progress->done = gauges->done;
    progress->total = gauges->total;
    progress->may_end_early = gauges->may_end_early;
    progress->task = gauges->task;
    TG_FOREACH (each, &gauges->list) {
        const struct gauge *gauge = *each;
        const char *name = tg_arena_strdup(arena, gauge->name);
        Triga__NamedValue *latest = describe_point(name, gauge->latest, arena);
        MESSAGE_ADD(arena, progress, values, latest);
        for (size_t i = is_last ? 0 : gauge->told; i < gauge->count; i++)
            MESSAGE_ADD(arena, progress, points, describe_point(name, gauge->curve[i], arena));
        if (is_last && (gauge->reports - 1) % gauge->stride != 0)
            MESSAGE_ADD(arena, progress, points, latest);
    }
    return progress;
}

static bool has_heard(const struct gauges *gauges)
{
    return gauges->total > 0 || gauges->list.count > 0;
}

Triga__Progress *gauges_take_news(struct gauges *gauges, struct tg_arena *arena)
{
    if (!gauges->has_news || !has_heard(gauges))
        return NULL;
    Triga__Progress *progress = describe(gauges, false, arena);
    TG_FOREACH (gauge, &gauges->list)
        (*gauge)->told = (*gauge)->count;
    gauges->has_news = false;
    return progress;
}

Triga__Progress *gauges_sum_up(const struct gauges *gauges, struct tg_arena *arena)
{
    return has_heard(gauges) ? describe(gauges, true, arena) : NULL;
}
