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

/* `warmth_changed` is called when the list of warm keys has, but never from crew_hire(). */
struct crew *crew_create(uv_loop_t *loop, const char *root, void (*warmth_changed)(void *context),
                         void *context);

/* Retires the idle shepherds, and gives them a moment to exit. */
void crew_dismiss_idle(struct crew *crew);

/* Retires those that have long been idle, and starts one if none is ready. */
void crew_tend(struct crew *crew);

/* Retires idle warm workers, the longest idle first, until they hold no more than this. */
void crew_make_room(struct crew *crew, uint64_t room_bytes);

void crew_list_warm(const struct crew *crew, Triga__NodeInfo *info, struct tg_arena *arena);

/* Prefers one whose worker is warm for the key on those GPUs. The key may be "". */
struct shepherd *crew_hire(struct crew *crew, const char *warm_key, const char *gpus,
                           const struct shepherd_handlers *handlers, void *context,
                           struct tg_error *err);

/* Reaches an earlier agent's shepherd; NULL if it is dead. */
struct shepherd *crew_adopt(struct crew *crew, uint32_t mark,
                            const struct shepherd_handlers *handlers, void *context);

/* Its attempt has ended. May be called from `heard`. */
void shepherd_release(struct shepherd *shepherd);

uint32_t shepherd_mark(const struct shepherd *shepherd);
void shepherd_send(struct shepherd *shepherd, const Triga__ShepherdOrder *order);
