/* link.h - framed connections for a service's libuv loop, on the daemon's socket or over TLS. The
 * handlers run on the loop's thread. A link has no deadlines of its own. The process must ignore
 * SIGPIPE.
 *
 * Memory is bounded both ways: a link holds at most one frame of input, and one that was accepted
 * delivers nothing more while its peer is slow to take what has been sent. */
#pragma once

#include <uv.h>

#include "proto/message.h"
#include "proto/tcp.h"

struct link_hub;
struct link;

struct link_handlers {
    const ProtobufCMessageDescriptor *incoming;

    /* The message lives in `arena`, which is released on return. To keep the message, move the
     * arena elsewhere and leave a zeroed one. */
    void (*received)(void *context, void *message, struct tg_arena *arena);

    /* The dial failed, or the peer left or broke the protocol. The link is gone. Never called
     * from inside a link_ function, nor after link_close(). */
    void (*lost)(void *context, const struct tg_error *why);
};

struct link_hub *link_hub_create(uv_loop_t *loop);

/* Closes the listeners and every link, and frees the hub once the loop has run for long enough. */
void link_hub_close(struct link_hub *hub);

/* Once for a hub. `accepted` must call link_serve() or link_close(). */
int link_listen(struct link_hub *hub, const char *address,
                void (*accepted)(void *context, struct link *link), void *context,
                struct tg_error *err);

/* After link_listen(), whose `accepted` it shares. The arguments are as in tls_endpoint.h. */
int link_listen_tls(struct link_hub *hub, struct tcp_address *address, const char *chain,
                    const char *key, struct tg_error *err);

void link_serve(struct link *link, const struct link_handlers *handlers, void *context);
bool link_is_remote(const struct link *link);
uid_t link_peer_uid(const struct link *link);                  /* of a local one; -1 if unknown */
struct tcp_address link_peer_address(const struct link *link); /* of a remote one */

/* A larger message loses the link. It starts at MAX_FRAME_BYTES. */
void link_limit_input(struct link *link, size_t limit_bytes);

/* Returns at once; what is sent meanwhile waits for the connection. Over TLS it opens with a hello
 * that shows the process's token (credentials.h), whose reply is the first to be received. NULL if
 * the address is bad, the credentials are missing, or nothing listens on a local socket. */
struct link *link_dial(struct link_hub *hub, const char *address,
                       const struct link_handlers *handlers, void *context, struct tg_error *err);

void link_send(struct link *link, const void *message);

/* The same in two steps, for messages that must wait. */
void link_frame(const struct link *link, struct tg_buffer *frames, const void *message);
void link_send_frames(struct link *link, const struct tg_buffer *frames);

/* Nothing is delivered until each pause has had its resume. */
void link_pause(struct link *link);
void link_resume(struct link *link);

/* Drops what is unsent. Accepts NULL, and may be called from a handler. */
void link_close(struct link *link);
