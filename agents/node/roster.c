#include "agents/node/roster.h"

#include <utlist.h>

#include "agents/node/following.h"
#include "agents/node/starting.h"
#include "agents/node/state.h"
#include "agents/node/usher.h"
#include "common/log.h"
#include "common/macros.h"
#include "proto/limits.h"

enum {
    /* The largest TaskEnd fits, and so do the node's description and progress beside it. */
    REPORT_BYTES = (MAX_TASK_END_BYTES + MAX_FRAME_BYTES) / 2,
    TIDY_AFTER_MS = 1,
};

static void destroy_finished(struct roster *roster)
{
    struct attempt *attempt, *next;
    DL_FOREACH_SAFE (roster->finished, attempt, next)
        attempt_destroy(attempt);
    roster->finished = NULL;
}

static void tidy(uv_timer_t *timer)
{
    struct roster *roster = TG_CONTAINER(timer, struct roster, tidying);
    destroy_finished(roster);
    if (!roster->spare)
        roster->spare = attempt_create(roster->services);
}

int roster_init(struct roster *roster, uv_loop_t *loop, const struct attempt_services *services,
                struct tg_error *err)
{
    *roster = (struct roster){.services = services};
    uv_timer_init(loop, &roster->tidying);
    struct tg_arena arena = {0};
    int status = 0;
    size_t count = 0;
    for (char **name = state_list(services->root, "journals", &arena); status == 0 && *name;
         name++) {
        struct attempt *attempt;
        status = attempt_recover(services, *name, &attempt, err);
        if (attempt) {
            following_adopt(attempt);
            DL_APPEND(roster->attempts, attempt);
            count++;
        }
    }
    tg_arena_fini(&arena);
    if (status < 0)
        return -1;

    if (count > 0)
        tg_log_info("attempts adopted from an earlier agent: %zu", count);
    state_sweep(services->root);
    roster->spare = attempt_create(services);
    return 0;
}

void roster_leave(struct roster *roster)
{
    destroy_finished(roster);
    if (roster->spare)
        attempt_destroy(roster->spare);
    roster->spare = NULL;
}

bool roster_has_board(const struct roster *roster)
{
    const struct attempt *attempt;
    DL_FOREACH (roster->attempts, attempt)
        if (attempt->assignment->board[0] && !attempt->outbox.ended)
            return true;
    return false;
}

static struct attempt *find(const struct roster *roster, uint64_t id)
{
    struct attempt *attempt;
    DL_SEARCH_SCALAR(roster->attempts, attempt, id, id);
    return attempt;
}

static void start(struct roster *roster, const Triga__Start *order)
{
    struct attempt *known = find(roster, order->attempt);
    if (known)
        starting_repeat(known, order);
    if (known || !order->spec)
        return;
    struct attempt *attempt = roster->spare ? roster->spare : attempt_create(roster->services);
    roster->spare = NULL;
    DL_APPEND(roster->attempts, attempt);
    starting_begin(attempt, order);
}

static void stop(struct roster *roster, const Triga__Stop *order)
{
    struct attempt *attempt = find(roster, order->attempt);
    if (attempt && starting_is_under_way(attempt))
        starting_stop(attempt, order);
    else if (attempt)
        following_stop(attempt, order);
}

void roster_obey(struct roster *roster, const Triga__Orders *orders)
{
    for (size_t i = 0; i < orders->n_stops; i++)
        stop(roster, orders->stops[i]);
    for (size_t i = 0; i < orders->n_starts; i++)
        start(roster, orders->starts[i]);
    for (size_t i = 0; i < orders->n_visits; i++) {
        const struct attempt *attempt = find(roster, orders->visits[i]->attempt);
        usher_start(roster->services->errands, roster->services->root,
                    attempt ? attempt->shepherd : NULL, orders->visits[i]);
    }
}

void roster_join(struct roster *roster, Triga__Join *join, struct tg_arena *arena)
{
    struct attempt *attempt;
    DL_FOREACH (roster->attempts, attempt) {
        MESSAGE_ADD(arena, join, attempts, attempt->id);
        outbox_rewind(&attempt->outbox);
        attempt->meeting.is_reported = false;
        attempt->tidings.is_sent = false;
    }
}

void roster_fill(struct roster *roster, Triga__Report *report, struct tg_arena *arena)
{
    size_t room_bytes = REPORT_BYTES;
    struct attempt *attempt;
    DL_FOREACH (roster->attempts, attempt)
        attempt_fill(attempt, report, &room_bytes, arena);
}

void roster_acknowledge(struct roster *roster)
{
    struct attempt *attempt, *next;
    DL_FOREACH_SAFE (roster->attempts, attempt, next) {
        if (outbox_acknowledge(&attempt->outbox)) {
            DL_DELETE(roster->attempts, attempt);
            DL_APPEND(roster->finished, attempt);
        }
    }
    if ((roster->finished || !roster->spare) && !uv_is_active((uv_handle_t *)&roster->tidying))
        uv_timer_start(&roster->tidying, tidy, TIDY_AFTER_MS, 0);
}
