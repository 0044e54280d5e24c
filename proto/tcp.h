/* tcp.h - the address of a daemon on another host, which always means TLS and a token. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

#define TCP_SCHEME "tls+tcp://"

/* In every daemon's certificate, whatever address it is reached at. What tells one cluster from
 * another is the authority that signed it. */
#define TCP_SERVER_NAME "trigad"

#define TCP_WRONG_AUTHORITY                                                                  \
    "its certificate is not from the authority that the invitation named, so it is another " \
    "cluster or an impostor"

struct tcp_address {
    char host[256]; /* a name, or an address without brackets */
    uint16_t port;
};

struct tcp_text {
    char text[256 + sizeof "[]:65535"];
};

bool tcp_is_meant(const char *address); /* It starts with the scheme. */

/* True for what may be a name or an address, without brackets or a port. */
bool tcp_is_host(const char *text);

/* HOST:PORT or [IPV6]:PORT, with or without the scheme. */
int tcp_parse(const char *text, struct tcp_address *address, struct tg_error *err);
struct tcp_text tcp_text(const struct tcp_address *address); /* without the scheme */
