/* tools.h - triga-worker's commands that run no job. argv[0] is the command's name. */
#pragma once

#include "common/error.h"

/* A command returns 0, or on failure -1, for which --json prints the error. This is a failure too,
 * of a command whose own result tells of it. */
enum {
    WORKER_FAILED_WITH_RESULT = 1
};

int worker_eval(int argc, char **argv, struct tg_error *err);
int worker_export(int argc, char **argv, struct tg_error *err);
int worker_pipe(int argc, char **argv, struct tg_error *err);
int worker_inspect(int argc, char **argv, struct tg_error *err);
int worker_self_test(int argc, char **argv, struct tg_error *err);
