/* tools.h - triga-worker's commands that run no job. argv[0] is the command's name. */
#pragma once

#include "common/error.h"

int worker_eval(int argc, char **argv, struct tg_error *err);
int worker_export(int argc, char **argv, struct tg_error *err);
int worker_pipe(int argc, char **argv, struct tg_error *err);
int worker_inspect(int argc, char **argv, struct tg_error *err);
int worker_self_test(int argc, char **argv, struct tg_error *err);
