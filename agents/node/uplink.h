/* uplink.h - the node's control connection: joining, reports and heartbeats, and dialling again,
 * for ever, when the daemon goes away or falls silent.
 *
 * One Report is unanswered at a time, so news that comes during a commit shares the next. */
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "proto/message.h"
#include "proto/triga.pb-c.h"

struct uplink;

/* None is called from inside an uplink_ function. */
struct uplink_handlers {
    /* These two may lend the message whatever outlasts the call. */
    void (*fill_join)(void *context, Triga__Join *join, struct tg_arena *arena);
    void (*fill_report)(void *context, Triga__Report *report, struct tg_arena *arena);

    void (*joined)(void *context);
    void (*acknowledged)(void *context); /* the last Report */
    void (*ordered)(void *context, const Triga__Orders *orders);
    void (*refused)(void *context, const struct tg_error *why); /* for good */
};

struct uplink *uplink_create(uv_loop_t *loop, const char *server,
                             const struct uplink_handlers *handlers, void *context);

/* There may be something to report. It is asked for before the loop next sleeps. */
void uplink_nudge(struct uplink *uplink);

bool uplink_is_joined(const struct uplink *uplink);
