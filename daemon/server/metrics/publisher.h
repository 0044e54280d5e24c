/* publisher.h - keeps metrics.db less than a second behind. The loop only takes snapshots; the file
 * is written on a thread of the pool. Trouble with it is logged and never stops the daemon. */
#pragma once

#include <uv.h>

#include "daemon/server/scheduler.h"

struct publisher;

struct publisher *publisher_create(uv_loop_t *loop, struct scheduler *scheduler);

/* Call this in every turn of the loop, once all is committed. */
void publisher_tend(struct publisher *publisher);

void publisher_close(struct publisher *publisher); /* The loop must run on to finish it. */
