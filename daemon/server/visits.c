#include "daemon/server/visits.h"

#include <errno.h>

#include "common/clock.h"

enum {
    MAX_VISITS = 512,
    MAX_VISITS_OF_USER = 32,
    SILENCE_S = 30,
};

static void forget(struct visits *visits, size_t index)
{
    tg_buffer_fini(&visits->open.items[index].sides[0].unread);
    tg_buffer_fini(&visits->open.items[index].sides[1].unread);
    TG_REMOVE(&visits->open, index);
}

void visits_fini(struct visits *visits)
{
    while (visits->open.count > 0)
        forget(visits, visits->open.count - 1);
    TG_ARRAY_FREE(&visits->open);
}

struct visit *visits_find(const struct visits *visits, uint64_t id)
{
    TG_FOREACH (visit, &visits->open)
        if (visit->id == id)
            return visit;
    return NULL;
}

bool visit_side_is_gone(const struct visit_side *side)
{
    return side->left || tg_monotonic_s() - side->heard_s > SILENCE_S;
}

int visits_add(struct visits *visits, uint64_t id, uint32_t uid, uint32_t node,
               struct tg_error *err)
{
    size_t own_count = 0;
    for (size_t i = visits->open.count; i-- > 0;) {
        const struct visit *visit = &visits->open.items[i];
        if (visit_side_is_gone(&visit->sides[0]) && visit_side_is_gone(&visit->sides[1]))
            forget(visits, i);
        else
            own_count += visit->uid == uid;
    }
    if (own_count >= MAX_VISITS_OF_USER || visits->open.count >= MAX_VISITS)
        return tg_fail(
            err, EEXIST,
            "at most %d commands of one user, and %d in all, may run beside jobs; end one",
            MAX_VISITS_OF_USER, MAX_VISITS);
    struct visit_side side = {.heard_s = tg_monotonic_s()};
    TG_PUSH(&visits->open, (struct visit){id, uid, node, {side, side}});
    return 0;
}
