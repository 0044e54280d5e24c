/* connection.h - the daemon's peers, and the rule that nothing leaves before it is committed.
 *
 * Everything for a peer is held until switchboard_release(), which the server calls after each
 * commit. After a failed commit it calls switchboard_hang_up() instead, and the peers, having
 * heard nothing, dial again and repeat themselves. */
#pragma once

#include "daemon/server/call.h"
#include "proto/link.h"

struct switchboard;

struct connection {
    struct switchboard *board;
    struct link *link;
    struct tcp_address origin; /* if it is remote */
    uint32_t account;          /* the peer's uid, if it is local */
    struct party party;
    bool dismissed;
    struct call *calls; /* unanswered */
    struct node *node;  /* whose control connection it is, or NULL */

    struct tg_buffer held;
    bool holds_orders;
    bool held_too_much;
    uv_timer_t idle;
    struct connection *prev, *next;
    struct connection *held_prev, *held_next;
    struct connection *stranger_prev, *stranger_next; /* set until a remote one is admitted */
};

/* True if the peer is on this host and has the daemon's account, and so can reach its folder. */
bool connection_is_insider(const struct connection *connection);

struct switchboard_handlers {
    void (*run)(void *context, struct call *call); /* takes over the call */
    void (*closing)(void *context, struct connection *connection);
    void *context;
};

struct switchboard *switchboard_create(uv_loop_t *loop,
                                       const struct switchboard_handlers *handlers);
int switchboard_listen(struct switchboard *board, const char *address, struct tg_error *err);
int switchboard_listen_tls(struct switchboard *board, struct tcp_address *address,
                           const char *chain, const char *key, struct tg_error *err);
void switchboard_release(struct switchboard *board);
void switchboard_hang_up(struct switchboard *board);
void switchboard_destroy(struct switchboard *board); /* The loop must run on to finish it. */

/* Of the connections that showed this token. Dropping closes them, except that `asker` only becomes
 * a stranger, so that it can be answered. */
uint32_t switchboard_count_holders(const struct switchboard *board, uint64_t token);
void switchboard_drop_holders(struct switchboard *board, uint64_t token, struct connection *asker);

/* Lifts the limits on a stranger. */
void connection_admit(struct connection *connection, const struct party *party);

/* Takes no further request, and closes soon, once the peer has had time to read why. */
void connection_dismiss(struct connection *connection);

struct tcp_text connection_origin(const struct connection *connection); /* for the log */

void connection_hold(struct connection *connection, const Triga__Reply *reply);
void connection_close(struct connection *connection);
