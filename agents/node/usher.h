/* usher.h - the agent's part in `triga exec`: it brings the visit to a shepherd, and then carries
 * its bytes between the daemon and a socket of the shepherd's companion, without reading them. */
#pragma once

#include "agents/node/crew.h"
#include "agents/node/errand.h"

/* Returns at once, and frees itself when the visit is over. Without a shepherd, it tells the
 * visitor that the task is not running. */
void usher_start(struct errands *errands, const char *root, struct shepherd *shepherd,
                 const Triga__Visit *visit);
