/* publisher.h - keeps metrics.db less than a second behind, off the loop's thread. Trouble with
 * that file is logged and never stops the daemon. */
#pragma once

#include <uv.h>

struct publisher;

struct publisher *publisher_create(uv_loop_t *loop);
void publisher_note_commit(struct publisher *publisher);
void publisher_close(struct publisher *publisher); /* The loop must run on to finish it. */
