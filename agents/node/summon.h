/* summon.h - getting a connection to a shepherd process. Each call returns a socket, or -1. */
#pragma once

#include <stdint.h>
#include <uv.h>

#include "common/error.h"

/* Starts a new shepherd, which the loop will reap. */
int summon_new(uv_loop_t *loop, const char *root, uint32_t mark, struct tg_error *err);

/* The error's code is ECONNREFUSED or ENOENT if that shepherd is dead. */
int summon_existing(const char *root, uint32_t mark, struct tg_error *err);

/* Listens under this mark, for a shepherd to call. */
int summon_listener(const char *root, uint32_t mark, struct tg_error *err);

/* Removes a dead shepherd's socket. */
void summon_forget(const char *root, uint32_t mark);
