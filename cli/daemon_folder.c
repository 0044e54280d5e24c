#include "cli/daemon_folder.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "cli/remote.h"
#include "common/macros.h"
#include "proto/address.h"

static const char system_folder[] = "/var/lib/triga";

const struct tg_option daemon_folder_options[] = {
    {1, "dir", "FOLDER", "the daemon's folder, if it is not that of the usual cluster", 0},
    {0},
};

int daemon_folder_take_option(void *context, TG_UNUSED int id, const char *value,
                              TG_UNUSED struct tg_error *err)
{
    *(const char **)context = value;
    return 0;
}

Triga__DaemonInfo *daemon_folder_ask(struct cli *cli, struct tg_error *err)
{
    Triga__Nothing nothing = TRIGA__NOTHING__INIT;
    Triga__Reply *reply =
        client_call(cli->client, REMOTE_REQUEST(DESCRIBE_DAEMON, .describe_daemon = &nothing),
                    &cli->arena, err);
    return reply ? reply->daemon : NULL;
}

const char *daemon_folder_find(struct cli *cli, const char *stated, struct tg_error *err)
{
    if (stated)
        return cli_absolute_path(&cli->arena, stated, err);
    if (strstr(address_path(cli->address), "://")) {
        tg_error_set(err, EINVAL,
                     "the cluster at %s is reached over the network; run this on the "
                     "daemon's host, with --dir",
                     cli->address);
        return NULL;
    }
    const char *folder = dirname(tg_arena_strdup(&cli->arena, address_path(cli->address)));

    /* A daemon may keep its socket elsewhere, as the system's does. */
    struct tg_error unused;
    bool is_it = access(tg_arena_format(&cli->arena, "%s/triga.db", folder), F_OK) == 0;
    const Triga__DaemonInfo *info = is_it ? NULL : daemon_folder_ask(cli, &unused);
    if (info)
        return bytes_text(info->folder);
    if (strcmp(folder, ADDRESS_SYSTEM_FOLDER) == 0)
        return system_folder;
    return cli_absolute_path(&cli->arena, folder, err);
}
