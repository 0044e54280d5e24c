/* home.h - the user's own settings, and where their files for triga are kept. */
#pragma once

#include "common/arena.h"

const char *home_variable(const char *name); /* NULL if it is unset or empty */

enum home_kind {
    HOME_CONFIG,
    HOME_STATE,
    HOME_CACHE,
};

/* Of a file in triga's folder of that kind, by the XDG rules. NULL if the user has no home. */
const char *home_path(enum home_kind kind, const char *name, struct tg_arena *arena);
