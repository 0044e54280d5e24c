#include "daemon/core/mix.h"

#include "common/macros.h"
#include "policies/shape.h"

/* The weight of what has been placed, after each further placement. */
static const double fading = 0.998;

static bool are_alike(const struct room *a, const struct room *b)
{
    return a->piece_milli == b->piece_milli && a->devices == b->devices &&
           a->cpu_milli == b->cpu_milli && a->memory_bytes == b->memory_bytes;
}

void mix_add(struct mix *mix, const struct room *need)
{
    struct mix_kind *same = NULL;
    struct mix_kind *rarest = mix->kinds;
    for (struct mix_kind *kind = mix->kinds; kind < mix->kinds + mix->count; kind++) {
        kind->weight *= fading;
        same = are_alike(&kind->need, need) ? kind : same;
        rarest = kind->weight < rarest->weight ? kind : rarest;
    }
    if (same)
        same->weight++;
    else
        *(mix->count < MIX_KINDS ? &mix->kinds[mix->count++] : rarest) =
            (struct mix_kind){*need, 1};
}

static uint64_t usable_milli(const struct room *need, const struct vacancy *vacancy)
{
    uint64_t pieces = 0;
    for (size_t i = 0; i < vacancy->device_count; i++)
        pieces += vacancy->device_milli[i] / need->piece_milli;
    uint32_t each = TG_MAX(need->devices, 1U);
    uint64_t jobs = pieces / each;
    if (need->cpu_milli)
        jobs = TG_MIN(jobs, vacancy->cpu_milli / need->cpu_milli);
    if (need->memory_bytes)
        jobs = TG_MIN(jobs, vacancy->memory_bytes / need->memory_bytes);
    return jobs * each * need->piece_milli;
}

double mix_stranded(const struct mix *mix, const struct vacancy *vacancy)
{
    uint64_t free_milli = 0;
    for (size_t i = 0; i < vacancy->device_count; i++)
        free_milli += vacancy->device_milli[i];
    double stranded = 0;
    for (const struct mix_kind *kind = mix->kinds; kind < mix->kinds + mix->count; kind++)
        stranded += kind->weight * (double)(free_milli - usable_milli(&kind->need, vacancy));
    return stranded;
}
