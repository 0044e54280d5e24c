#include "daemon/server/connection.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utlist.h>

#include "common/log.h"
#include "common/macros.h"
#include "proto/limits.h"

enum {
    FIRST_REQUEST_MS = 10 * 1000,
    DISMISSAL_MS = 1000,
    IDLE_MS = 6 * MAX_WAIT_S * 1000,
    MAX_HELD_BYTES = 1 << 20, /* above this, the peer's next request waits */
    MAX_UNANSWERED = 64,
    MAX_STRANGERS = 2048,    /* enough for a large cluster that dials all at once */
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
    struct connection *strangers; /* the oldest first */
    size_t stranger_count;
};

static void stop_holding(struct connection *connection)
{
    if (connection->held.size > 0)
        DL_DELETE2(connection->board->holding, connection, held_prev, held_next);
    tg_buffer_fini(&connection->held);
    connection->holds_orders = false;
}

void connection_hold(struct connection *connection, const Triga__Reply *reply)
{
    if (connection->held.size == 0)
        DL_APPEND2(connection->board->holding, connection, held_prev, held_next);
    link_frame(connection->link, &connection->held, reply);
    connection->holds_orders |= reply->body_case == TRIGA__REPLY__BODY_ORDERS;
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
    /* A job's start goes first, then what clients wait for, and last the nodes' receipts. */
    struct connection *connection;
    struct connection *next;
    DL_FOREACH_SAFE2 (board->holding, connection, next, held_next)
        if (connection->holds_orders)
            release(connection);
    DL_FOREACH_SAFE2 (board->holding, connection, next, held_next)
        if (!connection->node)
            release(connection);
    while (board->holding)
        release(board->holding);
}

static void free_connection(uv_handle_t *idle)
{
    free(idle->data);
}

static void stop_being_stranger(struct connection *connection)
{
    if (!connection->stranger_prev)
        return;
    DL_DELETE2(connection->board->strangers, connection, stranger_prev, stranger_next);
    connection->stranger_prev = NULL;
    connection->board->stranger_count--;
}

void connection_admit(struct connection *connection, const struct party *party)
{
    connection->party = *party;
    stop_being_stranger(connection);
    link_limit_input(connection->link, MAX_FRAME_BYTES);
}

bool connection_is_insider(const struct connection *connection)
{
    return !link_is_remote(connection->link) && connection->account == geteuid();
}

struct tcp_text connection_origin(const struct connection *connection)
{
    if (link_is_remote(connection->link))
        return tcp_text(&connection->origin);
    struct tcp_text origin;
    snprintf(origin.text, sizeof origin.text, "uid %u", connection->account);
    return origin;
}

void connection_close(struct connection *connection)
{
    struct switchboard *board = connection->board;
    board->handlers.closing(board->handlers.context, connection);
    while (connection->calls)
        call_abandon(connection->calls);
    stop_holding(connection);
    stop_being_stranger(connection);
    link_close(connection->link);
    DL_DELETE(board->connections, connection);
    board->count--;
    uv_close((uv_handle_t *)&connection->idle, free_connection);
}

static void on_idle(uv_timer_t *idle)
{
    connection_close(idle->data);
}

void connection_dismiss(struct connection *connection)
{
    if (connection->dismissed)
        return;
    connection->dismissed = true;
    link_pause(connection->link);
    uv_timer_start(&connection->idle, on_idle, DISMISSAL_MS, 0);
}

static void on_lost(void *context, const struct tg_error *why)
{
    struct connection *connection = context;
    if (why->code != ECONNRESET)
        tg_log_warning("dropped a connection from %s: %s", connection_origin(connection).text,
                       why->message);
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
    call->connection = connection;
    call->run = connection->board->handlers.run;
    call->context = connection->board->handlers.context;
    call->impatient = unanswered >= MAX_UNANSWERED;
    DL_APPEND(connection->calls, call);
    call->run(call->context, call);
}

/* Strangers can hold only so much, and by holding it they keep nobody out: the oldest gives way. */
static void start_being_stranger(struct connection *connection)
{
    struct switchboard *board = connection->board;
    if (board->stranger_count >= TG_MIN((size_t)MAX_STRANGERS, board->max_count / 2))
        connection_close(board->strangers);
    DL_APPEND2(board->strangers, connection, stranger_prev, stranger_next);
    board->stranger_count++;
    connection->origin = link_peer_address(connection->link);
    link_limit_input(connection->link, MAX_STRANGER_FRAME_BYTES);
}

static void on_accepted(void *context, struct link *link)
{
    static const struct link_handlers handlers = {&triga__request__descriptor, on_request, on_lost};

    struct switchboard *board = context;
    bool is_remote = link_is_remote(link);
    uid_t uid = is_remote ? (uid_t)-1 : link_peer_uid(link);
    if (board->count >= board->max_count || (!is_remote && uid == (uid_t)-1)) {
        link_close(link);
        return;
    }
    struct connection *connection = TG_NEW(struct connection);
    connection->board = board;
    connection->link = link;
    connection->account = uid;
    if (is_remote)
        start_being_stranger(connection);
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

int switchboard_listen_tls(struct switchboard *board, struct tcp_address *address,
                           const char *chain, const char *key, struct tg_error *err)
{
    return link_listen_tls(board->hub, address, chain, key, err);
}

uint32_t switchboard_count_holders(const struct switchboard *board, uint64_t token)
{
    uint32_t count = 0;
    const struct connection *connection;
    DL_FOREACH (board->connections, connection)
        count += connection->party.token == token;
    return count;
}

void switchboard_drop_holders(struct switchboard *board, uint64_t token, struct connection *asker)
{
    struct connection *connection;
    struct connection *next;
    DL_FOREACH_SAFE (board->connections, connection, next)
        if (connection->party.token == token && connection != asker)
            connection_close(connection);
    if (asker->party.token == token)
        asker->party = (struct party){0};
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
