#include "agents/node/seek.h"

#include <unistd.h>

#include "proto/address.h"

#define SYSTEM_FOLDER "/run/triga"

/* The socket is away while the daemon restarts, but systemd keeps its folder. */
static bool host_has_daemon(void)
{
    return access(SYSTEM_FOLDER, F_OK) == 0;
}

const char *seek_cluster(const struct settings *settings)
{
    if (settings->custody.system && host_has_daemon())
        return "ipc://" SYSTEM_FOLDER "/" ADDRESS_SOCKET_NAME;
    return NULL;
}
