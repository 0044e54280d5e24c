/* crew.h - the agent's shepherds: starting them, talking to them, and keeping some ready.
 *
 * A shepherd is retired by hanging up on it, which is also what it sees when the agent dies. */
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "agents/node/shepherd.pb-c.h"
#include "common/arena.h"

struct crew;
struct shepherd;

struct shepherd_handlers {
    void (*heard)(void *context, const Triga__ShepherdStatus *status);
    void (*lost)(void *context); /* The shepherd is gone, and must not be released. */
};

/* `memory_bytes` is the node's. `warmth_changed` is called when the list of warm keys has. */
struct crew *crew_create(uv_loop_t *loop, const char *root, uint64_t memory_bytes,
                         void (*warmth_changed)(void *context), void *context);

/* Retires the idle shepherds, and gives them a moment to exit. */
void crew_dismiss_idle(struct crew *crew);

/* Retires those that have long been idle, and starts one if none is ready. */
void crew_tend(struct crew *crew);

void crew_list_warm(const struct crew *crew, Triga__NodeInfo *info, struct tg_arena *arena);

/* Prefers a shepherd whose worker is warm for the assignment. Then retires idle workers, the
 * longest idle first, whose memory the running attempts have booked, and those on its devices. */
struct shepherd *crew_hire(struct crew *crew, const Triga__Assignment *assignment,
                           const struct shepherd_handlers *handlers, void *context,
                           struct tg_error *err);

/* Reaches the shepherd to which an earlier agent gave the assignment; NULL if it is dead. */
struct shepherd *crew_adopt(struct crew *crew, const Triga__Assignment *assignment,
                            const struct shepherd_handlers *handlers, void *context);

/* Its attempt has ended. May be called from `heard`. */
void shepherd_release(struct shepherd *shepherd);

uint32_t shepherd_mark(const struct shepherd *shepherd);
void shepherd_send(struct shepherd *shepherd, const Triga__ShepherdOrder *order);
