/* sockets.h - the TCP sockets of a team. All are non-blocking, send small messages at once, and
 * notice within about a minute that an idle peer's host has gone. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* On every address, since the one that others dial may be a router's. */
int sockets_listen(uint16_t port, struct tg_error *err);

/* For members on this host alone, at a free port. */
int sockets_listen_locally(uint16_t *port, struct tg_error *err);

int sockets_accept(int listener); /* -1 if nobody waits */

/* One try at each of the host's addresses, of at most `wait_s`. */
int sockets_dial(const char *host, uint16_t port, double wait_s, struct tg_error *err);
