/* users.h - accounts on the daemon's host. */
#pragma once

#include <stdint.h>

#include "common/arena.h"

/* The account's name, or its number if it has none. Remembered, since a look-up may cross the
 * network. For the loop's thread. */
char *users_name(uint32_t uid, struct tg_arena *arena);
