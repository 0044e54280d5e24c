/* amend.h - changes to the jobs of triga.db after their submission. */
#pragma once

#include "db/jobs.h"

/* Writes the job's hold, priority and time limit. */
void store_amend_job(struct sql *db, const struct store_job *job);

/* The unfinished ones with ids above `after`, in order. */
struct sql_rows *store_held_jobs(struct sql *db, uint64_t after);

/* Makes the job unfinished, with the totals of the results that it has left. */
void store_reopen_job(struct sql *db, uint64_t id);
