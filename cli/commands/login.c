#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/discovery.h"
#include "cli/home.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/log.h"
#include "proto/invitation.h"

static const struct tg_syntax login_syntax = {
    .usage = "triga login INVITATION",
    .summary = "Uses a cluster on another host from now on, as the user who was invited.",
    .details = "An admin makes the invitation with 'triga invite --user NAME'. One of - is read\n"
               "from standard input, which keeps it out of the list of processes. The token is\n"
               "kept in ~/.config/triga/login.",
};

static const struct tg_syntax logout_syntax = {
    .usage = "triga logout",
    .summary = "Revokes the token of 'triga login', and forgets it. Jobs go on.",
};

static void mention_what_comes_first(void)
{
    static const char *const names[] = {"TRIGA_SERVER", "TRIGA_DIR", NULL};
    for (const char *const *name = names; *name; name++) {
        const char *value = home_variable(*name);
        if (value && !tcp_is_meant(value))
            tg_complain("other commands will use %s, %s, while it is set", *name, value);
    }
}

int command_login(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    int first = cli_parse(cli, &login_syntax, argc, argv, NULL, NULL, err);
    if (first < 0)
        return -1;
    if (first != argc - 1)
        return tg_fail(err, EINVAL, "give one invitation; the usage is: %s", login_syntax.usage);
    const char *path = discovery_login_path(cli);
    if (!path)
        return tg_fail(err, EINVAL, "there is nowhere to keep a login; set HOME");

    struct invitation invitation;
    struct credentials credentials;
    if (invitation_read(argv[first], &invitation, err) < 0 ||
        invitation_redeem(&invitation, "", path, &credentials, err) < 0)
        return -1;
    mention_what_comes_first();
    cli->result = json_pack("{s:o, s:o}", "server", tg_json_text(credentials.server), "user",
                            tg_json_text(credentials.name));
    if (!cli->json)
        terminal_say("Logged in to %s as %s.", credentials.server, credentials.name);
    return 0;
}

/* A daemon that is gone must not keep anybody logged in to it. */
static bool revoke_login(struct cli *cli)
{
    struct tg_error why;
    Triga__Revoke own = TRIGA__REVOKE__INIT;
    if (client_call(cli->client, REMOTE_REQUEST(REVOKE, .revoke = &own), &cli->arena, &why))
        return true;
    tg_complain("the token was not revoked: %s", why.message);
    return false;
}

int command_logout(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    if (cli_parse_bare(cli, &logout_syntax, argc, argv, NULL, NULL, err) < 0)
        return -1;
    bool was_in = discovery_use_login(cli);
    bool revoked = was_in && revoke_login(cli);
    if (was_in && unlink(discovery_login_path(cli)) < 0)
        return tg_fail_errno(err, "cannot remove %s", discovery_login_path(cli));
    cli->result = json_pack("{s:b, s:b}", "logged_out", was_in, "revoked", revoked);
    if (!cli->json)
        terminal_say(was_in ? "Logged out." : "You were not logged in.");
    return 0;
}
