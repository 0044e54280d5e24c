#include "cli/discovery.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/pidfile.h"
#include "common/text.h"
#include "proto/address.h"

static const char scheme[] = "ipc://";
static const char system_socket[] = "/run/triga/" ADDRESS_SOCKET_NAME;

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* One for each host, since a home folder is often shared among many. */
static const char *default_folder(struct tg_arena *arena, struct tg_error *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const char *state = variable("XDG_STATE_HOME");
    const char *home = variable("HOME");
    if (state && state[0] == '/')
        return tg_arena_format(arena, "%s/triga/%s", state, host);
    if (home && home[0] == '/')
        return tg_arena_format(arena, "%s/.local/state/triga/%s", home, host);
    tg_error_set(err, EINVAL, "there is no folder for a local cluster; set TRIGA_DIR or HOME");
    return NULL;
}

static void use(struct cli *cli, const char *address, const char *found_by)
{
    client_destroy(cli->client);
    cli->client = client_create(address);
    cli->address = address;
    cli->found_by = found_by;
}

static void use_folder(struct cli *cli, const char *folder)
{
    use(cli, tg_arena_format(&cli->arena, "%s%s/%s", scheme, folder, ADDRESS_SOCKET_NAME),
        variable("TRIGA_DIR") ? "TRIGA_DIR" : "your local cluster");
}

static void use_local_or_system(struct cli *cli)
{
    struct tg_error unused;
    const char *folder = default_folder(&cli->arena, &unused);
    if (folder && (access(system_socket, F_OK) < 0 ||
                   tg_pidfile_holder(tg_arena_format(&cli->arena, "%s/trigad.pid", folder))))
        use_folder(cli, folder);
    else
        use(cli, tg_arena_format(&cli->arena, "%s%s", scheme, system_socket), "the system daemon");
}

void discovery_find(struct cli *cli)
{
    if (variable("TRIGA_SERVER"))
        use(cli, variable("TRIGA_SERVER"), "TRIGA_SERVER");
    else if (variable("TRIGA_DIR"))
        use_folder(cli, variable("TRIGA_DIR"));
    else
        use_local_or_system(cli);
}

const char *discovery_use_local(struct cli *cli, struct tg_error *err)
{
    const char *stated = variable("TRIGA_DIR");
    const char *folder =
        stated ? cli_absolute_path(&cli->arena, stated, err) : default_folder(&cli->arena, err);
    if (folder)
        use_folder(cli, folder);
    return folder;
}

bool discovery_sees_socket(const struct cli *cli)
{
    size_t skipped = tg_text_starts_with(cli->address, scheme) ? strlen(scheme) : 0;
    return access(cli->address + skipped, F_OK) == 0;
}
