/* discovery.h - which cluster a command talks to: the first of TRIGA_SERVER, the local cluster in
 * TRIGA_DIR, a `triga login`, the user's local cluster if it is running, and the system's daemon.
 */
#pragma once

#include "cli/cli.h"

/* Sets the cli's address and client. With no cluster in sight, they are those that `triga up`
 * would serve, so that the first call fails with that advice. */
void discovery_find(struct cli *cli);

/* The same for the local cluster, whatever else there is. Returns its folder, which is absolute
 * and need not exist. */
const char *discovery_use_local(struct cli *cli, struct tg_error *err);

/* The same for the login. False if there is none. */
bool discovery_use_login(struct cli *cli);
const char *discovery_login_path(struct cli *cli); /* NULL without a home */

/* True if a daemon has listened at the cli's address and was not shut down in good order, or if it
 * is on another host, where that cannot be seen. */
bool discovery_sees_socket(const struct cli *cli);
