/* courier.h - takes the snapshots of an attempt's checkpoint folder to the daemon's store.
 *
 * Only the newest matters, so those that come while one is on its way are passed over. It claims a
 * snapshot by renaming it, which the shepherd also does before deleting one: neither can meet a
 * snapshot that is half gone. */
#pragma once

#include "agents/node/errand.h"
#include "agents/node/layout.h"
#include "agents/node/shepherd.pb-c.h"
#include "common/digest.h"

/* Fill in the first group of fields and zero the rest. */
struct courier {
    const struct attempt_paths *paths;
    struct errands *errands;
    void (*delivered)(struct courier *courier);

    struct errand errand;
    Triga__Snapshot newest;
    Triga__Snapshot taken;         /* the last that was claimed; its number is 0 before the first */
    uint32_t stale;                /* the one before that */
    struct tg_digest taken_digest; /* empty unless it was stored */
    uint64_t taken_bytes;

    Triga__Checkpoint stored; /* for the daemon; its attempt is 0 until there is one */
    struct tg_digest stored_digest;
};

/* Sets off with `newest`, unless it has been taken or another is on its way. */
void courier_send(struct courier *courier, uint64_t attempt);

/* True until the newest snapshot has been stored or given up. */
static inline bool courier_is_busy(const struct courier *courier)
{
    return courier->errand.runner || courier->newest.number != courier->taken.number;
}
