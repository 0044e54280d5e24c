/* remote.h - many parties in one process, each with a token and a TLS connection of its own. */
#pragma once

#include "proto/link.h"
#include "proto/triga.pb-c.h"

enum remote_role {
    REMOTE_NODE,
    REMOTE_USER
};

/* Invites the party and redeems its token on the socket in the daemon's `folder`, then dials.
 * Any failure ends the process. */
struct link *remote_dial(struct link_hub *hub, const char *folder, enum remote_role role,
                         const char *name, const struct link_handlers *handlers, void *context);

/* The same as this process's account, on the socket. It spares a large swarm its handshakes. */
struct link *remote_dial_socket(struct link_hub *hub, const char *folder,
                                const struct link_handlers *handlers, void *context);

/* As a link's `lost`: a benchmark that loses a party has measured nothing. */
void remote_lost(void *context, const struct tg_error *why);

/* Ends the process if the reply is an error. */
void remote_check(const Triga__Reply *reply);
