/* tls_stream.h - streams to other hosts, over NNG's byte streams.
 *
 * Those rather than NNG's sockets, because in NNG 1.5 one peer that hangs up during the handshake
 * stops a socket's listener for good. NNG's threads only queue completions for the loop, and start
 * with the first hub. */
#pragma once

#include <uv.h>

#include "proto/stream.h"
#include "proto/tcp.h"

struct tls_hub;

struct tls_hub *tls_hub_create(uv_loop_t *loop);

/* Stops listening, and frees the hub once its streams have been closed. Accepts NULL. */
void tls_hub_close(struct tls_hub *hub);

/* Once for a hub. The address, the chain and the key are as in tls_endpoint.h. */
int tls_hub_listen(struct tls_hub *hub, struct tcp_address *address, const char *chain,
                   const char *key, stream_acceptor *accepted, void *context, struct tg_error *err);

/* Returns at once, and counts as reading until it is connected. */
struct stream *tls_stream_dial(struct tls_hub *hub, const char *address, const char *authority,
                               struct tg_error *err);

struct tcp_address tls_stream_peer(const struct stream *stream);
