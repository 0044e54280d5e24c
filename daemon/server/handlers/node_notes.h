/* node_notes.h - for `why`: what is amiss with the nodes that a waiting job could use. */
#pragma once

#include "daemon/core/backlog.h"
#include "daemon/server/scheduler.h"

/* Appends a sentence, after a space, for each of the first few nodes that are drained and devices
 * that are unhealthy or in use outside the queue. */
void node_notes_add(struct tg_buffer *text, const struct scheduler *scheduler,
                    const struct core_waiting *job);
