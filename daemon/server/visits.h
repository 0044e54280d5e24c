/* visits.h - the `triga exec`s that are under way. They live in memory only, so a restart ends
 * them. Invariant: a side's stream holds less than two pieces. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/array.h"
#include "common/buffer.h"

struct visit_side {
    struct tg_buffer unread; /* what this side has put and the other has not acknowledged */
    uint64_t read_bytes;     /* before those */
    double heard_s;          /* by the monotonic clock */
    bool left;
};

struct visit {
    uint64_t id;
    uint32_t uid;
    uint32_t node;
    struct visit_side sides[2]; /* by whether it is the node's */
};

/* Zeroed, it is empty. */
struct visits {
    TG_ARRAY(struct visit) open;
};

void visits_fini(struct visits *visits);

/* A pointer lasts until the next visits_add(). */
struct visit *visits_find(const struct visits *visits, uint64_t id);

/* First forgets those that are over. Fails if there are too many. */
int visits_add(struct visits *visits, uint64_t id, uint32_t uid, uint32_t node,
               struct tg_error *err);

/* A side that has long been silent is taken to have left. */
bool visit_side_is_gone(const struct visit_side *side);
