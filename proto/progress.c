#include "proto/progress.h"

#include <math.h>
#include <string.h>

#define FIRST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

bool progress_name_is_valid(const char *name)
{
    size_t length = strspn(name, FIRST_LETTERS "0123456789./-");
    return strspn(name, FIRST_LETTERS) > 0 && length <= PROGRESS_MAX_NAME_BYTES && !name[length];
}

bool progress_value_is_valid(const Triga__NamedValue *value)
{
    return progress_name_is_valid(value->name) && isfinite(value->value) && isfinite(value->step);
}

double progress_share(const Triga__Progress *progress)
{
    if (!progress || !(progress->total > 0 && progress->done >= 0) || isinf(progress->total))
        return NAN;
    return fmin(progress->done / progress->total, 1);
}

Triga__Progress *progress_copy_latest(const Triga__Progress *progress, struct tg_arena *arena)
{
    Triga__Progress *copy = message_new(arena, &triga__progress__descriptor);
    copy->done = progress->done;
    copy->total = progress->total;
    copy->may_end_early = progress->may_end_early;
    copy->task = progress->task;
    for (size_t i = 0; i < progress->n_values && copy->n_values < PROGRESS_MAX_NAMES; i++) {
        if (!progress_value_is_valid(progress->values[i]))
            continue;
        Triga__NamedValue *value = message_new(arena, &triga__named_value__descriptor);
        value->name = tg_arena_strdup(arena, progress->values[i]->name);
        value->value = progress->values[i]->value;
        value->step = progress->values[i]->step;
        MESSAGE_ADD(arena, copy, values, value);
    }
    return copy;
}

Triga__Reading *reading_find(Triga__Reading *const *readings, size_t count, const char *device)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(readings[i]->device, device) == 0)
            return readings[i];
    return NULL;
}
