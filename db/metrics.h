/* metrics.h - metrics.db, the copy of the daemon's state that dashboards may read.
 *
 * It is a file of its own because SQLite's permissions are per file. It is derived from triga.db
 * through its own connection, so it can be updated from another thread, need not be synced, and
 * catches up after a crash or after being deleted. Close it with sql_close(). */
#pragma once

#include "db/sql.h"

#define METRICS_FILE_NAME "metrics.db"

struct sql *metrics_open(const char *path, const char *store_path, struct tg_error *err);

/* For when the copy no longer matches triga.db. It must be closed. */
void metrics_remove(const char *path);

/* Copies what has been committed since the last call. */
int metrics_update(struct sql *metrics, struct tg_error *err);
