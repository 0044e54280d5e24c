/* node_list.h - a cluster from a table with a row for each node, such as Alibaba's. */
#pragma once

#include "sim/cluster.h"

/* Adds the file's nodes. A bad row is an error, since the cluster would be wrong without it. */
int node_list_read(const char *path, struct sim_cluster *cluster, struct tg_error *err);

/* Adds the value of a --nodes option: such a file, or COUNT:SHAPE. */
int node_list_add(const char *spec, struct sim_cluster *cluster, struct tg_error *err);

/* True for a word that is meant as COUNT:SHAPE, and not as a file. */
bool node_list_is_shape(const char *word);
