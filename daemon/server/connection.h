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
    uint32_t uid;
    struct call *calls; /* unanswered */
    struct node *node;  /* whose control connection it is, or NULL */

    struct tg_buffer held;
    bool held_too_much;
    uv_timer_t idle;
    struct connection *prev, *next;
    struct connection *held_prev, *held_next;
};

struct switchboard_handlers {
    void (*run)(void *context, struct call *call); /* takes over the call */
    void (*closing)(void *context, struct connection *connection);
    void *context;
};

struct switchboard *switchboard_create(uv_loop_t *loop,
                                       const struct switchboard_handlers *handlers);
int switchboard_listen(struct switchboard *board, const char *address, struct tg_error *err);
void switchboard_release(struct switchboard *board);
void switchboard_hang_up(struct switchboard *board);
void switchboard_destroy(struct switchboard *board); /* The loop must run on to finish it. */

void connection_hold(struct connection *connection, const Triga__Reply *reply);
void connection_close(struct connection *connection);
