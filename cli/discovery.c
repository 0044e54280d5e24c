#include "cli/discovery.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "cli/home.h"
#include "common/pidfile.h"
#include "proto/address.h"
#include "proto/credentials.h"

/* One for each host, since a home folder is often shared among many. */
static const char *default_folder(struct tg_arena *arena, struct tg_error *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const char *folder = home_path(HOME_STATE, host, arena);
    if (!folder)
        tg_error_set(err, EINVAL, "there is no folder for a local cluster; set TRIGA_DIR or HOME");
    return folder;
}

const char *discovery_login_path(struct cli *cli)
{
    return home_path(HOME_CONFIG, "login", &cli->arena);
}

static void use(struct cli *cli, const char *address, const char *found_by)
{
    client_destroy(cli->client);
    cli->client = client_create(address);
    cli->address = address;
    cli->found_by = found_by;
    if (tcp_is_meant(address))
        credentials_choose(discovery_login_path(cli));
}

static void use_folder(struct cli *cli, const char *folder)
{
    use(cli, tg_arena_format(&cli->arena, ADDRESS_SCHEME "%s/" ADDRESS_SOCKET_NAME, folder),
        home_variable("TRIGA_DIR") ? "TRIGA_DIR" : "your local cluster");
}

static void use_local_or_system(struct cli *cli)
{
    struct tg_error unused;
    const char *folder = default_folder(&cli->arena, &unused);
    if (folder && (access(ADDRESS_SYSTEM_SOCKET, F_OK) < 0 ||
                   tg_pidfile_holder(tg_arena_format(&cli->arena, "%s/trigad.pid", folder))))
        use_folder(cli, folder);
    else
        use(cli, ADDRESS_SCHEME ADDRESS_SYSTEM_SOCKET, "the system daemon");
}

bool discovery_use_login(struct cli *cli)
{
    const char *path = discovery_login_path(cli);
    if (!path || access(path, F_OK) < 0)
        return false;

    /* A damaged login must not send jobs elsewhere. The first call reads it again, and says why. */
    struct credentials credentials;
    struct tg_error unused;
    bool is_sound = credentials_load(path, &credentials, &unused) == 0;
    use(cli, is_sound ? tg_arena_strdup(&cli->arena, credentials.server) : TCP_SCHEME,
        "triga login");
    return true;
}

void discovery_find(struct cli *cli)
{
    if (home_variable("TRIGA_SERVER"))
        use(cli, home_variable("TRIGA_SERVER"), "TRIGA_SERVER");
    else if (home_variable("TRIGA_DIR"))
        use_folder(cli, home_variable("TRIGA_DIR"));
    else if (!discovery_use_login(cli))
        use_local_or_system(cli);
}

const char *discovery_use_local(struct cli *cli, struct tg_error *err)
{
    const char *stated = home_variable("TRIGA_DIR");
    const char *folder =
        stated ? cli_absolute_path(&cli->arena, stated, err) : default_folder(&cli->arena, err);
    if (folder)
        use_folder(cli, folder);
    return folder;
}

bool discovery_sees_socket(const struct cli *cli)
{
    return tcp_is_meant(cli->address) || access(address_path(cli->address), F_OK) == 0;
}
