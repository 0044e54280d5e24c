/* holds.h - the unfinished jobs of triga.db that may start nothing. */
#pragma once

#include "db/jobs.h"

void store_hold_job(struct sql *db, uint64_t id, bool held);

/* Those with ids above `after`, in order. Fills only `id` and `uid`. */
struct sql_rows *store_held_jobs(struct sql *db, uint64_t after);
