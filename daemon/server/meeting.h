/* meeting.h - lets the members of a gang go together, with an address to meet at.
 *
 *     Start without a port --> the agent stages files --> Ready --> Start with the port
 *
 * Only rank 0's node can know which of its ports is free, so it names one in its Ready and keeps it
 * bound. The second Starts go out once rank 0 and the least number of each role are ready. Members
 * that come later get the port with their first. */
#pragma once

#include "daemon/server/scheduler.h"

/* For an attempt that has just been opened. Rank 0's begins a new run. */
void meeting_note_start(struct scheduler *scheduler, const struct core_attempt *attempt);

/* Gives a member's Start its place in the gang and its role's arguments. */
void meeting_fill_start(struct scheduler *scheduler, Triga__Start *start, struct tg_arena *arena);

/* Ignores an attempt that is not a wanted member on this node. */
void meeting_take_ready(struct scheduler *scheduler, const struct node *node,
                        const Triga__Report__Ready *ready);
