#include "daemon/server/connection.h"

#include <errno.h>
#include <sys/resource.h>
#include <utlist.h>

#include "common/log.h"
#include "common/macros.h"
#include "proto/frame.h"
#include "proto/limits.h"

enum {
    FIRST_REQUEST_MS = 10 * 1000,
    IDLE_MS = 6 * MAX_WAIT_S * 1000,
    MAX_HELD_BYTES = 1 << 20, /* above this, the peer's next request waits */
    MAX_UNANSWERED = 64,
    SPARE_DESCRIPTORS = 128, /* for the databases and the files, however many peers come */
};

struct switchboard {
    uv_loop_t *loop;
    struct link_hub *hub;
    struct switchboard_handlers handlers;
    struct connection *connections;
    struct connection *holding;
    size_t count;
    size_t max_count;
};

static void stop_holding(struct connection *connection)
{
    if (connection->held.size > 0)
        DL_DELETE2(connection->board->holding, connection, held_prev, held_next);
    tg_buffer_fini(&connection->held);
}

void connection_hold(struct connection *connection, const Triga__Reply *reply)
{
    if (connection->held.size == 0)
        DL_APPEND2(connection->board->holding, connection, held_prev, held_next);
    frame_append(&connection->held, reply);
    if (connection->held.size > MAX_HELD_BYTES && !connection->held_too_much) {
        connection->held_too_much = true;
        link_pause(connection->link);
    }
}

static void release(struct connection *connection)
{
    link_send_frames(connection->link, &connection->held);
    stop_holding(connection);
    if (connection->held_too_much)
        link_resume(connection->link);
    connection->held_too_much = false;
}

void switchboard_release(struct switchboard *board)
{
    /* Nodes first: a job's start is worth more than its acknowledgement. */
    struct connection *connection;
    struct connection *next;
    DL_FOREACH_SAFE2 (board->holding, connection, next, held_next)
        if (connection->node)
            release(connection);
    while (board->holding)
        release(board->holding);
}

static void free_connection(uv_handle_t *idle)
{
    free(idle->data);
}

void connection_close(struct connection *connection)
{
    struct switchboard *board = connection->board;
    board->handlers.closing(board->handlers.context, connection);
    while (connection->calls)
        call_abandon(connection->calls);
    stop_holding(connection);
    link_close(connection->link);
    DL_DELETE(board->connections, connection);
    board->count--;
    uv_close((uv_handle_t *)&connection->idle, free_connection);
}

static void on_idle(uv_timer_t *idle)
{
    connection_close(idle->data);
}

static void on_lost(void *context, const struct tg_error *why)
{
    struct connection *connection = context;
    if (why->code != ECONNRESET)
        tg_log_warning("dropped a connection from uid %u: %s", connection->uid, why->message);
    connection_close(connection);
}

static void on_request(void *context, void *message, struct tg_arena *arena)
{
    struct connection *connection = context;
    uv_timer_start(&connection->idle, on_idle, IDLE_MS, 0);

    struct call *call;
    size_t unanswered;
    DL_COUNT(connection->calls, call, unanswered);

    call = TG_NEW(struct call);
    call->request = message;
    call->reply = (Triga__Reply)TRIGA__REPLY__INIT;
    call->reply.id = call->request->id;
    call->request_arena = *arena;
    *arena = (struct tg_arena){0};
    call->uid = connection->uid;
    call->connection = connection;
    call->run = connection->board->handlers.run;
    call->context = connection->board->handlers.context;
    call->impatient = unanswered >= MAX_UNANSWERED;
    DL_APPEND(connection->calls, call);
    call->run(call->context, call);
}

static void on_accepted(void *context, struct link *link)
{
    static const struct link_handlers handlers = {&triga__request__descriptor, on_request, on_lost};

    struct switchboard *board = context;
    uid_t uid = link_peer_uid(link);
    if (board->count >= board->max_count || uid == (uid_t)-1) {
        link_close(link);
        return;
    }
    struct connection *connection = TG_NEW(struct connection);
    connection->board = board;
    connection->link = link;
    connection->uid = uid;
    uv_timer_init(board->loop, &connection->idle);
    connection->idle.data = connection;
    uv_timer_start(&connection->idle, on_idle, FIRST_REQUEST_MS, 0);
    DL_APPEND(board->connections, connection);
    board->count++;
    link_serve(link, &handlers, connection);
}

static size_t raise_descriptor_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return (size_t)TG_CLAMP(limit.rlim_cur, 2 * (rlim_t)SPARE_DESCRIPTORS, (rlim_t)1 << 20);
}

struct switchboard *switchboard_create(uv_loop_t *loop, const struct switchboard_handlers *handlers)
{
    struct switchboard *board = TG_NEW(struct switchboard);
    board->loop = loop;
    board->hub = link_hub_create(loop);
    board->handlers = *handlers;
    board->max_count = raise_descriptor_limit() - SPARE_DESCRIPTORS;
    return board;
}

int switchboard_listen(struct switchboard *board, const char *address, struct tg_error *err)
{
    return link_listen(board->hub, address, on_accepted, board, err);
}

void switchboard_hang_up(struct switchboard *board)
{
    struct connection *connection;
    struct connection *next;
    DL_FOREACH_SAFE (board->connections, connection, next)
        connection_close(connection);
}

void switchboard_destroy(struct switchboard *board)
{
    switchboard_hang_up(board);
    link_hub_close(board->hub);
    free(board);
}
