/* commands.h - the subcommands of triga-sim. argv[0] is the subcommand's name.
 * Each returns 0, or -1 with an error; EINVAL becomes exit status 2, and any other code 1. */
#pragma once

#include "common/error.h"

int command_replay(int argc, char **argv, struct tg_error *err);
int command_predict(int argc, char **argv, struct tg_error *err);
int command_refit(int argc, char **argv, struct tg_error *err);
int command_train(int argc, char **argv, struct tg_error *err);
int command_tune(int argc, char **argv, struct tg_error *err);

/* Takes an option that names a file to write. A mistake shows at once, not after minutes of work.
 */
int command_take_output(const char *path, const char **output, struct tg_error *err);
