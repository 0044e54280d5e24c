/* dashboard.c - `triga dashboard`, which finds the cluster's metrics and becomes triga-dashboard.
 */
#include <errno.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/daemon_folder.h"
#include "common/fs.h"
#include "common/macros.h"

enum {
    OPTION_DATABASE = 1,
    OPTION_LISTEN,
    OPTION_TOKEN_FILE,
};

static const struct tg_option options[] = {
    {OPTION_LISTEN, "listen", "ADDRESS:PORT", "where to serve (127.0.0.1:7466); port 0 is any", 0},
    {OPTION_TOKEN_FILE, "token-file", "FILE",
     "ask for the token in this file, which is made if missing; required off loopback", 0},
    {OPTION_DATABASE, "db", "FILE", "show this metrics.db, instead of the usual cluster's", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga dashboard [--listen ADDRESS:PORT]",
    .summary = "Serves the cluster's web dashboard, and /metrics for Prometheus, until Ctrl-C.",
    .details = "It prints the address to open. It only reads, and runs on the daemon's host.\n\n"
               "  triga dashboard\n"
               "  triga dashboard --listen 0.0.0.0:7466 --token-file ~/dashboard-token",
    .groups = {options},
};

static int note_database(void *context, int id, TG_UNUSED const char *value,
                         TG_UNUSED struct tg_error *err)
{
    *(bool *)context |= id == OPTION_DATABASE;
    return 0;
}

static char *find_database(struct cli *cli, struct tg_error *err)
{
    const char *folder = daemon_folder_find(cli, NULL, err);
    if (!folder) {
        tg_error_set(err, EINVAL,
                     "the cluster at %s is on another host; run the dashboard there, and reach it "
                     "with `ssh -L 7466:localhost:7466`",
                     cli->address);
        return NULL;
    }
    char *path = tg_arena_format(&cli->arena, "%s/metrics.db", folder);
    if (access(path, F_OK) == 0 || errno != ENOENT)
        return path;
    tg_error_set(err, ENOENT, "there is no %s yet; `triga up` starts a cluster", path);
    return NULL;
}

int command_dashboard(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    bool names_database = false;
    if (cli_parse_bare(cli, &syntax, argc, argv, note_database, &names_database, err) < 0)
        return -1;

    /* It takes the same options. */
    char **arguments = tg_arena_calloc(&cli->arena, (size_t)argc + 3, sizeof *arguments);
    size_t count = 1;
    if (!names_database) {
        arguments[count++] = "--db";
        arguments[count] = find_database(cli, err);
        if (!arguments[count++])
            return -1;
    }
    for (int i = 1; i < argc; i++)
        arguments[count++] = argv[i];

    arguments[0] = tg_sibling_program("triga-dashboard");
    execv(arguments[0], arguments);
    tg_error_set_errno(err, "'triga dashboard' needs the program %s", arguments[0]);
    free(arguments[0]);
    return -1;
}
