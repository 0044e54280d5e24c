/* local_stream.h - streams on the daemon's socket. The loop reads and writes them itself: through
 * NNG's threads each message would wake three, which is much of what a short job costs.
 * The process must ignore SIGPIPE. Addresses are as in address.h. */
#pragma once

#include <uv.h>

#include "proto/stream.h"

struct local_listener;

/* It replaces a socket that nobody listens on, and nothing else. */
struct local_listener *local_listen(uv_loop_t *loop, const char *address, stream_acceptor *accepted,
                                    void *context, struct tg_error *err);
void local_listener_close(struct local_listener *listener); /* Removes the socket. Accepts NULL. */

struct stream *local_stream_dial(uv_loop_t *loop, const char *address, struct tg_error *err);
uid_t local_stream_peer(const struct stream *stream); /* -1 if unknown */
