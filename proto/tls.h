/* tls.h - the client's end of TLS, over any blocking transport, to a daemon whose authority is
 * known by its fingerprint. One thread at a time may use a session. */
#pragma once

#include <sys/types.h>

#include "common/error.h"

struct tls;

/* Each moves at least one byte and returns how many, or fails. */
struct tls_transport {
    ssize_t (*send)(void *context, const void *data, size_t size, struct tg_error *err);
    ssize_t (*receive)(void *context, void *data, size_t size, struct tg_error *err);
    void *context;
};

/* Shakes hands. Fails with EACCES unless that authority signed the peer's certificate. */
struct tls *tls_open(const struct tls_transport *transport, const char *fingerprint,
                     struct tg_error *err);
void tls_close(struct tls *tls); /* Accepts NULL. Sends nothing. */

/* Like the transport's. */
ssize_t tls_send(struct tls *tls, const void *data, size_t size, struct tg_error *err);
ssize_t tls_receive(struct tls *tls, void *data, size_t size, struct tg_error *err);
