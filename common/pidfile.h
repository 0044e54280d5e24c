/* pidfile.h - one process to a role. The file holds the process's id and, while it lives, its
 * lock, so a stale file is never mistaken for a running service. */
#pragma once

#include <sys/types.h>

#include "common/error.h"

/* Holds the file until the process ends. Fails with EEXIST if another process holds it. */
int tg_pidfile_claim(const char *path, struct tg_error *err);

/* The process that holds the file, or 0. The holder must not ask: that would release its lock. */
pid_t tg_pidfile_holder(const char *path);
