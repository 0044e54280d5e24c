#include "agents/node/uplink.h"

#include <errno.h>

#include "agents/node/state.h"
#include "common/log.h"
#include "common/rng.h"
#include "proto/limits.h"
#include "proto/link.h"
#include "proto/status.h"

static const double first_pause_s = 0.01;
static const double longest_pause_s = 1;
static const double longest_tls_pause_s = 5; /* Each handshake costs the daemon milliseconds. */
static const double shortest_heartbeat_s = 0.01;

struct uplink {
    const char *server;
    const struct uplink_handlers *handlers;
    void *context;
    struct link_hub *hub;
    struct link *link; /* NULL between dials */
    uv_timer_t timer;  /* for the next dial, or the next heartbeat */
    uv_prepare_t before_sleep;

    bool joined;
    bool has_news;
    bool heartbeat_due;
    uint64_t last_id;
    uint64_t awaited_id; /* 0 if nothing is unanswered */
    double silent_s;
    double heartbeat_s;
    double timeout_s;

    double pause_s;
    bool complained;
    struct tg_rng rng;
};

static void dial(uv_timer_t *timer);

static uint64_t milliseconds(double seconds)
{
    return (uint64_t)ceil(seconds * 1000);
}

static void dial_later(struct uplink *uplink, const struct tg_error *why)
{
    if (!uplink->complained)
        tg_log_warning("no connection to %s: %s; jobs run on, and the agent keeps trying",
                       uplink->server, why->message);
    uplink->complained = true;
    link_close(uplink->link);
    uplink->link = NULL;
    uplink->joined = false;

    double pause_s = tg_rng_uniform(&uplink->rng, uplink->pause_s / 2, uplink->pause_s);
    double longest_s = tcp_is_meant(uplink->server) ? longest_tls_pause_s : longest_pause_s;
    uplink->pause_s = fmin(2 * uplink->pause_s, longest_s);
    uv_timer_start(&uplink->timer, dial, milliseconds(pause_s), 0);
}

static void send_request(struct uplink *uplink, Triga__Request *request)
{
    request->id = uplink->awaited_id = ++uplink->last_id;
    request->oldest_protocol = PROTOCOL_OLDEST;
    request->newest_protocol = PROTOCOL_NEWEST;
    link_send(uplink->link, request);
}

static void report(uv_prepare_t *handle)
{
    struct uplink *uplink = handle->data;
    if (!uplink->joined || uplink->awaited_id || !(uplink->has_news || uplink->heartbeat_due))
        return;
    struct tg_arena arena = {0};
    Triga__Report body = TRIGA__REPORT__INIT;
    uplink->handlers->fill_report(uplink->context, &body, &arena);
    if (uplink->heartbeat_due || body.n_tasks || body.n_attempts || body.n_running || body.node ||
        body.n_readings || body.n_ready || body.n_checkpoints) {
        Triga__Request request = TRIGA__REQUEST__INIT;
        request.body_case = TRIGA__REQUEST__BODY_REPORT;
        request.report = &body;
        send_request(uplink, &request);
    }
    uplink->has_news = false;
    uplink->heartbeat_due = false;
    tg_arena_fini(&arena);
}

/* Silence is counted in beats, so that time for which the agent itself was frozen is left out. */
static void beat(uv_timer_t *timer)
{
    struct uplink *uplink = timer->data;
    uplink->heartbeat_due = true;
    uplink->silent_s += uplink->heartbeat_s;
    if (uplink->silent_s > uplink->timeout_s + uplink->heartbeat_s) {
        struct tg_error why;
        tg_error_set(&why, ETIMEDOUT, "the daemon has fallen silent");
        dial_later(uplink, &why);
    }
}

static void start_beating(struct uplink *uplink, double heartbeat_s, double timeout_s)
{
    uplink->heartbeat_s = fmin(fmax(heartbeat_s, shortest_heartbeat_s), MAX_WAIT_S);
    uplink->timeout_s = timeout_s;
    uplink->silent_s = 0;
    uint64_t period_ms = milliseconds(uplink->heartbeat_s);
    uv_timer_start(&uplink->timer, beat, period_ms, period_ms);
}

static void take_joined(struct uplink *uplink, const Triga__Joined *joined)
{
    tg_log_info("joined %s", uplink->server);
    uplink->joined = true;
    uplink->complained = false;
    start_beating(uplink, joined->heartbeat_s, joined->timeout_s);
    uplink->handlers->joined(uplink->context);
}

static void take_error(struct uplink *uplink, const Triga__Error *error)
{
    struct tg_error why;
    status_to_error(error, &why);
    bool passing = uplink->joined || why.code == EIO || why.code == ENOSPC;
    dial_later(uplink, &why);
    if (!passing)
        uplink->handlers->refused(uplink->context, &why);
}

static void received(void *context, void *message, struct tg_arena *arena)
{
    struct uplink *uplink = context;
    const Triga__Reply *reply = message;
    (void)arena;
    uplink->silent_s = 0;
    if (reply->body_case == TRIGA__REPLY__BODY_ORDERS) {
        uplink->handlers->ordered(uplink->context, reply->orders);
    } else if (reply->body_case == TRIGA__REPLY__BODY_ERROR) {
        take_error(uplink, reply->error);
    } else if (reply->id != 0 && reply->id == uplink->awaited_id) {
        uplink->awaited_id = 0;
        uplink->has_news = true; /* The last report may not have had room for all. */
        if (reply->body_case == TRIGA__REPLY__BODY_JOINED) {
            take_joined(uplink, reply->joined);
        } else if (uplink->joined) {
            uplink->pause_s = first_pause_s;
            uplink->handlers->acknowledged(uplink->context);
        }
    }
}

static void lost(void *context, const struct tg_error *why)
{
    struct uplink *uplink = context;
    uplink->link = NULL;
    dial_later(uplink, why);
}

static void dial(uv_timer_t *timer)
{
    static const struct link_handlers handlers = {&triga__reply__descriptor, received, lost};
    struct uplink *uplink = timer->data;
    struct tg_error err;
    uplink->link = link_dial(uplink->hub, uplink->server, &handlers, uplink, &err);
    if (!uplink->link) {
        if (err.code == EINVAL)
            uplink->handlers->refused(uplink->context, &err);
        else
            dial_later(uplink, &err);
        return;
    }

    struct tg_arena arena = {0};
    Triga__Join join = TRIGA__JOIN__INIT;
    uplink->handlers->fill_join(uplink->context, &join, &arena);
    Triga__Request request = TRIGA__REQUEST__INIT;
    request.body_case = TRIGA__REQUEST__BODY_JOIN;
    request.join = &join;
    send_request(uplink, &request);
    tg_arena_fini(&arena);
    start_beating(uplink, 1, MAX_WAIT_S);
}

struct uplink *uplink_create(uv_loop_t *loop, const char *server,
                             const struct uplink_handlers *handlers, void *context)
{
    struct uplink *uplink = TG_NEW(struct uplink);
    uplink->server = server;
    uplink->handlers = handlers;
    uplink->context = context;
    uplink->hub = link_hub_create(loop);
    uplink->pause_s = first_pause_s;
    uplink->rng = tg_rng_seeded(state_random());

    uv_timer_init(loop, &uplink->timer);
    uplink->timer.data = uplink;
    uv_timer_start(&uplink->timer, dial, 0, 0);
    uv_prepare_init(loop, &uplink->before_sleep);
    uplink->before_sleep.data = uplink;
    uv_prepare_start(&uplink->before_sleep, report);
    return uplink;
}

void uplink_nudge(struct uplink *uplink)
{
    uplink->has_news = true;
}

bool uplink_is_joined(const struct uplink *uplink)
{
    return uplink->joined;
}
