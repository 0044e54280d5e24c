/* relay.h - fetching an attempt's standard input for its shepherd, a piece at a time.
 *
 * Asking the daemon for an offset lets it drop what came before, so the relay asks only for the
 * offset that the shepherd has asked for. It keeps no count of its own that a restart could lose.
 */
#pragma once

#include "agents/node/crew.h"
#include "agents/node/errand.h"

struct relay;

struct relay *relay_create(struct errands *errands, uint64_t attempt, struct shepherd *shepherd);

/* Returns at once, and never touches the shepherd again. Accepts NULL. */
void relay_destroy(struct relay *relay);

/* The shepherd wants input from here. Repeats are ignored. */
void relay_want(struct relay *relay, uint64_t offset);
