/* client.h - blocking calls to the daemon, from one thread.
 *
 * A call survives dropped connections and restarts of the daemon: the client dials again and
 * repeats the request, and a changing request carries a key that makes the repeat harmless.
 *
 * It speaks NNG's wire protocol on a plain socket, because starting NNG's threads takes longer
 * than a whole short job does. */
#pragma once

#include "proto/message.h"
#include "proto/triga.pb-c.h"

struct client;

/* Does not connect; the first call does. The address is as in address.h, or as in tcp.h, which
 * takes the process's credentials (credentials.h). */
struct client *client_create(const char *address);
void client_destroy(struct client *client); /* Accepts NULL. */

/* How long a call goes on trying while the daemon cannot be reached; INFINITY is allowed. The
 * default is 0, but a request that may have been sent already always gets 30 seconds. */
void client_set_patience(struct client *client, double patience_s);

/* While `fd` is readable, calls fail with EINTR instead of waiting. -1 turns that off. */
void client_set_interrupt(struct client *client, int fd);

bool client_is_local(const struct client *client);

/* For a node: the files that it moves from now on are this attempt's. 0 is the caller's own. */
void client_set_attempt(struct client *client, uint64_t attempt);

/* Where the daemon has said that this process may reach those files itself, or "" for nowhere.
 * It is copied, and holds until the attempt is set. The getter gives NULL for nowhere. */
void client_set_store_folder(struct client *client, const char *folder);
const char *client_store_folder(const struct client *client);

/* Shows no token, and trusts the authority with this fingerprint, which is borrowed. */
void client_set_invited(struct client *client, const char *fingerprint);

/* Fills in the request's id, versions and key, and returns the reply, which is of the kind that
 * triga.proto promises and lives in `arena`. On failure, returns NULL with one of these codes:
 *
 *   ENOTCONN   the daemon cannot be reached, and the request was not sent
 *   ETIMEDOUT  the daemon went away, and may have carried the request out
 *   EINTR      interrupted
 *   EINVAL, ENOENT, EACCES, EEXIST, ENOSPC, EPROTO, EIO    the daemon's Error, as in status.h */
Triga__Reply *client_call(struct client *client, Triga__Request *request, struct tg_arena *arena,
                          struct tg_error *err);
