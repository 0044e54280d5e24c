/* hooks.h - the admin's programs, run when a job ends or a node is lost.
 *
 * An event is held, like a reply, until the commit that records it. Hooks never hold up the daemon:
 * a few run at a time, in the order of their events, each under a time limit, and events that find
 * the queue full are dropped and counted. Nothing is stored, so a hook runs at most once. */
#pragma once

#include <uv.h>

#include "daemon/server/config.h"
#include "db/sql.h"

struct hooks;

struct hooks *hooks_create(uv_loop_t *loop, const struct config *config);
void hooks_destroy(struct hooks *hooks); /* Kills those that are running. */

/* The job's end must be in the open transaction. */
void hooks_hold_job_end(struct hooks *hooks, struct sql *db, uint64_t job);
void hooks_hold_node_loss(struct hooks *hooks, const char *node);

void hooks_release(struct hooks *hooks);   /* after a commit */
void hooks_drop_held(struct hooks *hooks); /* after one that failed */
