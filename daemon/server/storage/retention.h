/* retention.h - forgetting old jobs, logs and files.
 *
 * A round has two halves. The census, on a thread of the pool, removes what the database says is
 * gone and lists what should expire next. The loop then writes that into the database, a few rows
 * in each turn. So nothing leaves the disk before its expiry is committed. */
#pragma once

#include <uv.h>

#include "daemon/server/scheduler.h"

struct retention;

struct retention *retention_create(uv_loop_t *loop, struct scheduler *scheduler);

/* After a reload: the next round, which applies the new limits, begins as soon as it may. */
void retention_hurry(struct retention *retention);

/* After a failed commit. The rest of the round would most likely fail too, step by step. */
void retention_back_off(struct retention *retention);

void retention_close(struct retention *retention); /* The loop must run on to finish it. */

/* Says why the database has no such job: it never was, has expired, or was lost in a restore. */
int retention_explain_absence(struct scheduler *scheduler, uint64_t job, struct tg_error *err);
