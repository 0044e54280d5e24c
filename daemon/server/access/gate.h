/* gate.h - the daemon's TCP port. */
#pragma once

#include "daemon/server/access/authority.h"
#include "daemon/server/connection.h"

#define GATE_CERTIFICATE_NAME "authority.pem" /* in the daemon's folder, for stock tools */

struct gate {
    struct tcp_address address; /* as others would dial it */
    struct authority authority;
    struct tg_arena arena;
};

/* Starts listening. The switchboard must be listening locally already. */
struct gate *gate_open(struct tcp_address address, struct switchboard *board, struct sql *db,
                       struct tg_error *err);
void gate_destroy(struct gate *gate); /* Accepts NULL. The switchboard closes the port. */
