/* lookup.h - the addresses of a host, by whatever means the system is configured to use.
 *
 * A statically linked program cannot load the system's name services, so the CLI replaces
 * lookup.c with cli/lookup.c when it is linked. */
#pragma once

#include <netinet/in.h>

#include "common/error.h"

enum {
    LOOKUP_MAX_ADDRESSES = 8
};

struct lookup {
    size_t count;
    char addresses[LOOKUP_MAX_ADDRESSES][INET6_ADDRSTRLEN]; /* numeric, the best first */
};

/* Blocks. Finds at least one, or fails with EHOSTUNREACH. */
int lookup_host(const char *name, struct lookup *found, struct tg_error *err);
