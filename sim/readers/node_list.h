/* node_list.h - a cluster from a table with a row for each node, such as Alibaba's. */
#pragma once

#include "sim/cluster.h"

/* Adds the file's nodes. A row that cannot be used is an error, since the cluster would be wrong.
 */
int node_list_read(const char *path, struct sim_cluster *cluster, struct tg_error *err);
