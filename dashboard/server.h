/* server.h - the dashboard's HTTP: who may ask, and what each path answers. */
#pragma once

#include "dashboard/settings.h"

struct server;

/* Serves from threads of its own. The settings are copied, but their strings are borrowed. */
struct server *server_start(const struct settings *settings, struct tg_error *err);
void server_stop(struct server *server); /* Accepts NULL. */

const char *server_url(const struct server *server);
