/* refit.h - keeps the cost model's trees up to date.
 *
 * Once enough attempts have closed, `triga-sim refit` fits new trees on triga.db and judges them.
 * The daemon serves what won, and keeps it in a file beside the database. A child that fails, or a
 * file that is damaged, changes nothing. */
#pragma once

#include <uv.h>

#include "daemon/server/scheduler.h"
#include "proto/cost.pb-c.h"

/* A cost model that knows no history yet, with the stored trees if there are sound ones. */
struct cost_model *refit_load_model(void);

struct refit *refit_create(uv_loop_t *loop, struct scheduler *scheduler);
void refit_destroy(struct refit *refit); /* Accepts NULL. The loop must run on to free it. */

/* Call this when an attempt closes. Accepts NULL. */
void refit_note_record(struct refit *refit);

/* How the last refit went, as a sentence; empty if there was none. */
const char *refit_last_outcome(const struct refit *refit);

/* refit_status.c: the serving model and how well it has done lately. All of it is in the arena. */
Triga__CostModelStatus *refit_describe(const struct scheduler *scheduler, struct tg_arena *arena);
