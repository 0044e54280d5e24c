/* backup.h - copies of triga.db, and making one the live database again. */
#pragma once

#include "db/store.h"

struct store_origin {
    const char *name;
    double created_at;
    double backed_up_at; /* NAN unless the file is a backup */
};

struct store_origin store_read_origin(struct sql *db, struct tg_arena *arena);

/* Writes the database as it is at one instant to a new file, which is marked as a backup. The
 * daemon may go on writing meanwhile. */
int store_back_up(struct sql *db, const char *path, double wall_now, struct tg_error *err);

/* What is known of the database that a backup replaces. Zeroed if it is lost or unreadable. */
struct store_predecessor {
    struct store_marks marks;
    bool is_same_cluster;
};

/* Turns a backup into a live database, and commits: it steps over every id that may have been
 * issued since, closes the open attempts as lost, and holds the unfinished jobs. */
int store_revive(struct sql *db, const struct store_predecessor *predecessor, double wall_now,
                 struct tg_error *err);

/* True for a job id that a restore stepped over. */
bool store_skipped_id(struct sql *db, uint64_t job);
