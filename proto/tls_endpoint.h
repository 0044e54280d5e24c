/* tls_endpoint.h - NNG's dialers and listeners, set up for TLS. Each is the caller's to free. */
#pragma once

#include <nng/nng.h>

#include "proto/tcp.h"

/* `authority` is the one certificate that it trusts, as PEM. */
nng_stream_dialer *tls_endpoint_dialer(const char *address, const char *authority,
                                       struct tg_error *err);

/* A port of 0 is replaced by the one that the system chose. The chain and the key are PEM. */
nng_stream_listener *tls_endpoint_listen(struct tcp_address *address, const char *chain,
                                         const char *key, struct tg_error *err);

/* Both ask the kernel. */
struct tcp_address tls_endpoint_peer(nng_stream *stream);
bool tls_endpoint_is_connected(nng_stream *stream);
