/* meeting.h - a member of a gang that waits for its fellows, before it goes to a shepherd.
 * None of this is in the journal: if the agent dies meanwhile, the daemon sends the Start again. */
#pragma once

#include <stdbool.h>

#include "common/arena.h"
#include "proto/node.pb-c.h"

/* A zeroed one does not wait. */
struct meeting {
    bool is_waiting;
    bool is_reported; /* on this connection */
    uint16_t port;    /* for rank 0: it is kept bound, through `fd` */
    int fd;
};

int meeting_begin(struct meeting *meeting, const Triga__Member *member, struct tg_error *err);
void meeting_end(struct meeting *meeting); /* Frees the port for the task. */

/* `host` is how other nodes reach this one, or NULL to leave that to the daemon. */
void meeting_fill(struct meeting *meeting, uint64_t attempt, const char *host,
                  Triga__Report *report, struct tg_arena *arena);

/* Where this node reaches the host of the daemon that is at `server`. */
char *meeting_daemon_host(const char *server, struct tg_arena *arena);
