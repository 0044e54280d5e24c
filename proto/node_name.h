/* node_name.h - what a node, or one of its devices, may be called. */
#pragma once

#include "common/error.h"

enum {
    NODE_NAME_BYTES = 96, /* with the NUL */
};

int node_name_check(const char *name, struct tg_error *err);
