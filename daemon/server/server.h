/* server.h - the loop around the scheduler.
 *
 * Each turn of the loop takes whatever requests have arrived, runs one scheduling pass, commits
 * once and then lets the held output go. The commit blocks the loop on purpose: what arrives
 * meanwhile becomes the next group, and a lone request crosses no thread on its way to the disk. */
#pragma once

#include "daemon/server/config.h"

/* Serves from the current directory until SIGTERM or SIGINT. SIGHUP reloads `config`. */
int server_run(struct config *config, struct tg_config *source, struct tg_error *err);
