/* node_list.h - a node as `triga nodes` and metrics.db show it. */
#pragma once

#include "daemon/server/scheduler.h"

/* The description borrows from the node, and lacks its user. */
Triga__NodeList__Node *node_list_describe(struct scheduler *scheduler, const struct node *node,
                                          struct tg_arena *arena);
