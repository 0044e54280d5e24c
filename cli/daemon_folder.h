/* daemon_folder.h - the daemon's folder, for the commands that work on it directly. */
#pragma once

#include "cli/cli.h"

/* --dir, whose handler's context is a `const char *`. */
extern const struct tg_option daemon_folder_options[];
tg_option_handler daemon_folder_take_option;

Triga__DaemonInfo *daemon_folder_ask(struct cli *cli, struct tg_error *err);

/* The absolute path of `stated`, or else of the folder of the cli's cluster, running or not. It
 * need not exist. Fails for a cluster on another host. */
const char *daemon_folder_find(struct cli *cli, const char *stated, struct tg_error *err);
