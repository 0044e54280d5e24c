/* agents.h - the nodes' side of a replay. They run the attempts that the core gives them, for as
 * long as the trace says, and write what they did in the log. Private to the engine. */
#pragma once

#include "sim/replay.h"

struct agents;

/* Joins the replay's nodes to the core. Everything is borrowed. */
struct agents *agents_create(const struct replay *replay, struct core *core, double now,
                             struct replay_log *log);
void agents_destroy(struct agents *agents); /* Nothing may be running. */

void agents_start(struct agents *agents, double now, const struct core_attempt *attempt);
void agents_evict(struct agents *agents, double now, const struct core_attempt *attempt);

double agents_next_end(const struct agents *agents); /* INFINITY if nothing runs */

/* Tells the core of the attempts that have ended by now. */
void agents_report(struct agents *agents, double now);
