/* node.h - what the server knows of each node beyond what the core does. */
#pragma once

#include <uthash.h>

#include "common/array.h"
#include "daemon/core/core.h"
#include "db/nodes.h"
#include "proto/progress.h"

/* The latest progress of an open attempt; see running.h. */
struct node_progress {
    uint64_t attempt;
    Triga__Progress *latest; /* NULL if its running task has reported none */
    struct tg_arena arena;   /* holds that */
};

struct node {
    uint32_t id;
    uint32_t uid;
    char *name;
    const char *epoch;
    double ends_at; /* 0 for never */
    Triga__NodeInfo *info;
    struct tg_arena arena; /* holds `epoch` and `info` */
    char *drained;         /* why, perhaps ""; NULL while it takes work */
    bool has_worked;       /* since this daemon has known it */
    double busy_at;        /* when its last attempt ended, or else when it came */

    Triga__Reading **readings;
    size_t reading_count;
    struct tg_arena readings_arena;

    struct connection *connection; /* NULL while it has none */
    TG_ARRAY(struct node_progress) progress;
    UT_hash_handle hh; /* by name */
};

/* The nodes that have not been removed. Ids are the database's. A zeroed table is empty. */
struct node_table {
    TG_ARRAY(struct node *) by_id; /* sorted */
    struct node *by_name;
    double review_at; /* when departures_tend() next has work */
};

void node_table_fini(struct node_table *table);
struct node *node_by_id(const struct node_table *table, uint32_t id); /* NULL if there is none */
struct node *node_by_name(const struct node_table *table, const char *name);

/* A node is not removed while it has an open attempt. */
static inline struct node *node_of_attempt(const struct node_table *table,
                                           const struct core_attempt *attempt)
{
    return node_by_id(table, attempt->shares[0].node);
}

/* Adds the node that has this name, or updates it, in the table and in the core. Reads `uid`,
 * `epoch`, `ends_at` and the packed `info`, and for a new one `id` and `drained`. On failure
 * nothing has changed. */
struct node *node_put(struct node_table *table, struct core *core, double now,
                      const struct store_node *row, struct tg_error *err);

/* Frees the node, which must have neither a connection nor an open attempt. */
void node_remove(struct node_table *table, struct core *core, struct node *node);

void node_set_drained(struct node *node, struct core *core, double now, const char *reason);

/* Each replaces the last of its device. A figure that is out of range becomes unknown. */
void node_take_readings(struct node *node, Triga__Reading *const *readings, size_t count,
                        double now);

static inline bool node_is_temporary(const struct node *node)
{
    return node->ends_at > 0 || node->info->idle_limit_s > 0;
}

struct node_progress *node_find_progress(const struct node *node, uint64_t attempt); /* or NULL */
struct node_progress *node_put_progress(struct node *node, uint64_t attempt);
void node_clear_progress(struct node *node, uint64_t attempt);
