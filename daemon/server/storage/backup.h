/* backup.h - a copy of the daemon's folder, and the way back. Every call blocks, and works on the
 * current directory, which must be that folder.
 *
 * A backup is a folder laid out like the daemon's own. Its database is copied first and at one
 * instant. Files and logs only grow, and retention removes none while the copy is made, so it has
 * all that its database names. */
#pragma once

#include <stdint.h>

#include "common/error.h"

struct backup_summary {
    uint64_t last_job;
    uint64_t unfinished_jobs;
    uint64_t files;
    uint64_t bytes;
    char replaced[64]; /* where a restore has put what was there; empty if nothing was */
};

/* The daemon may be running. `path` is absolute, and appears only once the copy is whole. */
int backup_take(const char *path, struct backup_summary *summary, struct tg_error *err);

/* The caller holds the daemon's pid file. Nothing changes unless the backup is sound. */
int backup_restore(const char *path, struct backup_summary *summary, struct tg_error *err);

/* Makes backups wait until the descriptor is closed. -1 if one is being taken. */
int backup_keep_out(void);
