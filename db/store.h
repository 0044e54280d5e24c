/* store.h - triga.db, the daemon's state. schema/triga-1.sql explains the columns, after which the
 * fields here and in jobs.h, attempts.h and results.h are named. sql.h says how calls fail.
 *
 * 1. When store_commit() returns 0, everything written since the last commit survives a power cut.
 *    When it returns -1, none of it need have been kept.
 * 2. One connection does all the writing and all the checkpoints. Before 3.51.3, SQLite can corrupt
 *    a database when one connection checkpoints while another writes.
 * 3. A task has at most one result: a second breaks the primary key, and with it the commit. */
#pragma once

#include "db/sql.h"

#define STORE_FILE_NAME "triga.db"

struct sql *store_open(const char *path, struct tg_error *err);
struct sql *store_open_to_read(const char *path, struct tg_error *err);

struct store_marks {
    double clock;
    uint64_t last_job;
    uint64_t last_attempt; /* only read */
};

struct store_marks store_read_marks(struct sql *db);

/* Does nothing, quickly, if nothing was written. */
int store_commit(struct sql *db, const struct store_marks *marks, struct tg_error *err);

struct store_node {
    uint32_t id;
    const char *name;
    uint32_t uid;
    const char *epoch;
    bool lost;
    double ends_at;
    struct sql_blob info;
    const char *drained;
    bool removed;
};

void store_put_node(struct sql *db, const struct store_node *node);
void store_lose_node(struct sql *db, uint32_t id);
void store_drain_node(struct sql *db, uint32_t id, const char *reason); /* NULL resumes it */
void store_remove_node(struct sql *db, uint32_t id);
void store_readmit_node(struct sql *db, uint32_t id); /* Forgets a removed node's epoch. */
struct sql_rows *store_nodes(struct sql *db);         /* those that are not removed */

/* These three know removed nodes too. A name that has no id yet is given the next free one. */
bool store_find_node(struct sql *db, const char *name, struct store_node *node,
                     struct tg_arena *arena);
uint32_t store_node_id(struct sql *db, const char *name);
const char *store_node_name(struct sql *db, uint32_t id, struct tg_arena *arena);

struct store_reply {
    uint32_t uid;
    struct sql_blob key;
    double at;
    struct sql_blob reply;
};

/* Replies are kept for at least a week. Finding one takes `uid` and `key`, and fills `reply`. */
void store_add_reply(struct sql *db, const struct store_reply *reply);
bool store_find_reply(struct sql *db, struct store_reply *reply, struct tg_arena *arena);
