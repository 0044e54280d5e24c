#include "agents/node/tidings.h"

enum {
    FRAMING_BYTES = 32
};

void tidings_fini(struct tidings *tidings)
{
    tg_arena_fini(&tidings->arena);
    *tidings = (struct tidings){0};
}

void tidings_take(struct tidings *tidings, const Triga__Progress *progress)
{
    struct tidings next = {0};
    const Triga__Progress *earlier = tidings->latest;
    next.latest = progress_copy_latest(progress, &next.arena);
    bool goes_on = earlier && earlier->task == progress->task &&
                   earlier->n_points + progress->n_points <= PROGRESS_MAX_POINTS;
    for (size_t i = 0; goes_on && i < earlier->n_points; i++)
        MESSAGE_ADD(&next.arena, next.latest, points,
                    message_copy(&next.arena, earlier->points[i]));
    for (size_t i = 0; i < progress->n_points; i++)
        MESSAGE_ADD(&next.arena, next.latest, points,
                    message_copy(&next.arena, progress->points[i]));
    tidings_fini(tidings);
    *tidings = next;
}

void tidings_fill(struct tidings *tidings, uint64_t attempt, Triga__Report *report,
                  size_t *room_bytes, struct tg_arena *arena)
{
    if (!tidings->latest || tidings->is_sent)
        return;
    size_t bytes = message_size(tidings->latest) + FRAMING_BYTES;
    if (bytes > *room_bytes)
        return;
    *room_bytes -= bytes;

    Triga__Report__Running *running = message_new(arena, &triga__report__running__descriptor);
    running->attempt = attempt;
    running->progress = message_copy(arena, tidings->latest);
    MESSAGE_ADD(arena, report, running, running);
    tidings->latest->n_points = 0;
    tidings->is_sent = true;
}
