/* metrics_history.h - for metrics.c: sampling the present into history, and dropping what is old.
 * "Now" is the last that metrics_write_news() was told. */
#pragma once

#include "db/sql.h"

/* Adds the cluster's counts and the devices, as they stand, to the means of every period. The
 * usage of running attempts is counted in the same update. */
void metrics_sample(struct sql *db, double seconds);

void metrics_drop_old_samples(struct sql *db);

/* Looks at the next `count` jobs, in turn, and drops those that triga.db no longer shows or that
 * have ended and are not among the `most` latest. */
void metrics_sweep_jobs(struct sql *db, uint64_t count, uint64_t most);

void metrics_drop_old_attempts(struct sql *db, uint64_t most); /* only those that have ended */

/* Keeps the curves of the latest jobs. This reads all that it keeps. */
void metrics_drop_old_values(struct sql *db, uint64_t most);
