/* cluster.h - the daemon's state: the core, and the database that mirrors it.
 *
 * After telling the core of an event, call cluster_settle(): from then on the open transaction and
 * the core agree again, and the orders for the nodes are held. If the transaction then fails to
 * commit, the core is ahead of the truth, and cluster_restore() builds a new one. */
#pragma once

#include "daemon/core/inspect.h"
#include "daemon/server/config.h"
#include "daemon/server/node.h"
#include "daemon/server/waiting.h"
#include "db/jobs.h"
#include "db/store.h"

struct cluster {
    const struct config *config;
    struct sql *db;
    struct file_store *files;
    struct log_store *logs;

    struct core *core;
    struct cost_model *cost;
    struct policy *policy;
    struct node_table nodes;
    struct waiting_room waiting;

    struct store_marks marks; /* `clock` is now, for the core */
    double clock_read_s;      /* when it was last advanced, by the monotonic clock */
    bool pass_due;
};

/* `cluster` must be zeroed. Restores it from the configuration's folder. */
int cluster_init(struct cluster *cluster, const struct config *config, struct tg_error *err);
void cluster_fini(struct cluster *cluster); /* Accepts one that is half built. */

/* The cluster clock follows the wall clock forwards, and never backwards. */
void cluster_advance_clock(struct cluster *cluster);

static inline double cluster_now(const struct cluster *cluster)
{
    return cluster->marks.clock;
}

/* Free space on the daemon's file system is below this share of the configured reserve. */
bool cluster_is_short_of_space(const struct cluster *cluster, double share);

/* decisions.c: stores the core's decisions and holds the orders that follow from them. */
void cluster_settle(struct cluster *cluster);

/* restore.c: builds the core, its models and the nodes from the database. No node may be
 * connected. */
int cluster_restore(struct cluster *cluster, struct tg_error *err);
void cluster_forget(struct cluster *cluster);
