/* join.h - a node's control connection: opening it, describing the node anew, and losing it. */
#pragma once

#include "daemon/server/scheduler.h"

int join_update_node(struct scheduler *scheduler, struct node *node, Triga__NodeInfo *info,
                     struct tg_error *err);

/* Its control connection is closing. */
void join_note_hang_up(struct scheduler *scheduler, struct node *node);
