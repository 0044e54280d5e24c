/* stream.h - NNG's dialers and listeners, set up for link.c. Each is the caller's to free. */
#pragma once

#include <nng/nng.h>

#include "proto/address.h"
#include "proto/tcp.h"

/* The address must outlast the result. */
nng_stream_dialer *stream_dial_local(const struct address *address, struct tg_error *err);

/* `authority` is the one certificate that it trusts, as PEM. */
nng_stream_dialer *stream_dial_tls(const char *address, const char *authority,
                                   struct tg_error *err);

nng_stream_listener *stream_listen_local(const struct address *address, struct tg_error *err);

/* A port of 0 is replaced by the one that the system chose. The chain and the key are PEM. */
nng_stream_listener *stream_listen_tls(struct tcp_address *address, const char *chain,
                                       const char *key, struct tg_error *err);

/* For a stream over TLS. Both ask the kernel. */
struct tcp_address stream_peer(nng_stream *stream);
bool stream_is_connected(nng_stream *stream);
