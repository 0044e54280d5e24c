/* tidings.h - an attempt's progress, on its way from the shepherd to the daemon.
 *
 * Points of curves may be lost here, since the task's end brings them all again. Zeroed, there are
 * none. */
#pragma once

#include "proto/progress.h"

struct tidings {
    Triga__Progress *latest; /* with the points that have not been sent */
    bool is_sent;
    struct tg_arena arena;
};

void tidings_fini(struct tidings *tidings);
void tidings_take(struct tidings *tidings, const Triga__Progress *progress);

/* Adds them to the report, if they are new and fit in `*room_bytes`. */
void tidings_fill(struct tidings *tidings, uint64_t attempt, Triga__Report *report,
                  size_t *room_bytes, struct tg_arena *arena);
