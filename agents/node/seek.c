#include "agents/node/seek.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "proto/address.h"
#include "proto/credentials.h"

/* The settings borrow from these for good. */
static char credentials_path[PATH_MAX];
static struct credentials credentials;

const char *seek_host_name(void)
{
    static char host[HOST_NAME_MAX + 1];
    gethostname(host, sizeof host - 1);
    return host;
}

/* The socket is away while the daemon restarts, but systemd keeps its folder. */
static bool host_has_daemon(void)
{
    return access(ADDRESS_SYSTEM_FOLDER, F_OK) == 0;
}

static int settle(struct settings *settings, const char *server, const char *name)
{
    if (!settings->server)
        settings->server = server;
    if (!settings->name)
        settings->name = name;
    return 1;
}

int seek_cluster(struct settings *settings, struct tg_error *err)
{
    if (settings->server && !tcp_is_meant(settings->server))
        return settle(settings, settings->server, seek_host_name());

    snprintf(credentials_path, sizeof credentials_path, "%s/" SEEK_CREDENTIALS_NAME,
             settings->folder);
    if (credentials_load(credentials_path, &credentials, err) == 0) {
        credentials_choose(credentials_path);
        return settle(settings, credentials.server, credentials.name);
    }
    if (err->code != ENOENT)
        return -1;
    if (!settings->custody.system)
        return tg_fail(err, EINVAL,
                       "%s has joined no cluster; use 'triga-agent join', or give the socket of a "
                       "daemon on this host with --server",
                       settings->folder);
    if (settings->server || !host_has_daemon())
        return 0;
    return settle(settings, "ipc://" ADDRESS_SYSTEM_SOCKET, seek_host_name());
}
