/* seek.h - which cluster an agent belongs to: the one that --server names, or else the one that its
 * folder has joined, or else, for a system agent, the daemon on this host. */
#pragma once

#include "agents/node/settings.h"

#define SEEK_CREDENTIALS_NAME "credentials" /* in the agent's folder */

/* Fills in the server and the name where the options left them out, and chooses the process's
 * credentials. Returns 1, or 0 if a system agent has no cluster yet, or -1. */
int seek_cluster(struct settings *settings, struct tg_error *err);

const char *seek_host_name(void);
