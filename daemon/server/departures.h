/* departures.h - taking nodes out of the cluster: when asked to, and when a temporary node has
 * ended or has been idle for as long as it offered to be.
 *
 * A removed node is gone from memory and from listings. Its row stays, so that history can name it
 * and so that its agent, which dials for ever, is turned away. */
#pragma once

#include "daemon/server/scheduler.h"

/* Frees the node. Its open attempts count as lost. `why` is for the log. */
void departures_remove(struct scheduler *scheduler, struct node *node, const char *why);

/* Removes the temporary nodes that are due. Does nothing before scheduler->nodes.review_at. */
void departures_tend(struct scheduler *scheduler);

/* A batch system ends an allocation by signalling all its processes, in no set order, so the agent
 * may live to report some deaths. Call this on such a sign. If the node has an end time, it is
 * drained, so that the tasks do not return to it, and the answer is true. */
bool departures_suspect_end(struct scheduler *scheduler, struct node *node);

/* Fails with ENOENT for the agent of a removed node. A new agent may take the name. */
int departures_check_join(struct scheduler *scheduler, const Triga__Join *join,
                          struct tg_error *err);
