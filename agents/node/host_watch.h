/* host_watch.h - keeps reading the node's processors and main memory, for the daemon. Sensors can
 * be slow, so they are read on an errand. */
#pragma once

#include "agents/node/errand.h"
#include "agents/node/observer.h"

struct host_watch;

struct host_watch *host_watch_create(struct errands *errands, struct observer observer);
void host_watch_tend(struct host_watch *watch);
void host_watch_report(struct host_watch *watch, Triga__Report *report, struct tg_arena *arena);
