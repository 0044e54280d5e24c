/* nodes.h - the nodes of triga.db. */
#pragma once

#include "db/sql.h"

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
