/* tunnel.h - one direction of a visit's bytes through the daemon; see visit.proto. Calls block, and
 * fail as client_call() does. */
#pragma once

#include "proto/client.h"

enum {
    TUNNEL_PIECE_BYTES = 64 * 1024, /* at most, in one request */
    TUNNEL_HEARTBEAT_MS = 1000,     /* Send this often, if only nothing. */
};

/* Set all but the offset. A tunnel either sends or receives. */
struct tunnel {
    struct client *client;
    uint64_t visit;
    bool is_node;
    uint64_t offset;
};

/* Both return 1, or 0 once the visit is over, or -1. Receiving may append nothing. */
int tunnel_send(struct tunnel *tunnel, const void *data, size_t size, struct tg_error *err);
int tunnel_receive(struct tunnel *tunnel, struct tg_buffer *out, struct tg_error *err);

/* Ends the visit. The other side still gets what was sent. */
void tunnel_leave(const struct tunnel *tunnel);
