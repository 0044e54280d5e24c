/* serve.h - a warm worker's life under a shepherd; proto/worker.proto has the messages. */
#pragma once

#include "common/error.h"

/* Answers orders on the socket until it closes. A task that fails is an answer like any other;
 * only a broken conversation is an error. Changes the current directory. */
int worker_serve(int fd, struct tg_error *err);
