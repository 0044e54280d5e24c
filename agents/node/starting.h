/* starting.h - an attempt's way from the daemon's order to a shepherd: staging, waiting for the
 * rest of its gang, and the hand-over. One that gets no further ends here, with no task run. */
#pragma once

#include "agents/node/attempt.h"

void starting_begin(struct attempt *attempt, const Triga__Start *start);

/* For a Start that comes again, which may be what lets a member of a gang go. */
void starting_repeat(struct attempt *attempt, const Triga__Start *start);

bool starting_is_under_way(const struct attempt *attempt);
void starting_stop(struct attempt *attempt, const Triga__Stop *stop); /* only while it is */
