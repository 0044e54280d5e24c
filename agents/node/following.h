/* following.h - an attempt that has a shepherd: what its journal and the shepherd say goes to the
 * outbox, and if the shepherd dies, what it left running is killed. */
#pragma once

#include "agents/node/attempt.h"

extern const struct shepherd_handlers following_handlers; /* Their context is the attempt. */

/* Catches up with an attempt that has been recovered, and with its shepherd if that lives. */
void following_adopt(struct attempt *attempt);

/* Passes the order on, if there is still a shepherd. */
void following_stop(struct attempt *attempt, const Triga__Stop *stop);
