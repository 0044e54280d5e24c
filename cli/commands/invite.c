#include <errno.h>

#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "common/units.h"
#include "proto/invitation.h"

enum {
    OPTION_USER = 1,
    OPTION_ADMIN,
    OPTION_EXPIRES,
    OPTION_LASTS,
    OPTION_ADDRESS,
};

static const struct tg_option options[] = {
    {OPTION_USER, "user", "NAME", "invite this user, once, instead of any number of nodes", 0},
    {OPTION_ADMIN, "admin", NULL, "make the user an admin", 0},
    {OPTION_EXPIRES, "expires", "TIME", "how long the invitation can be used (default: 1h)", 0},
    {OPTION_LASTS, "lasts", "TIME", "how long the tokens from it work (default: until revoked)", 0},
    {OPTION_ADDRESS, "address", "HOST:PORT", "where the invited will find the daemon", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga invite [--user NAME] [OPTIONS]",
    .summary = "Prints a line that lets nodes, or one user, on other hosts into the cluster.",
    .groups = {options},
    .details = "The line is a secret. Accounts on the daemon's host need none.\n\n"
               "Examples:\n"
               "  triga invite | ssh root@gpu1 triga-agent join -\n"
               "  triga invite --user ada --expires 2d",
};

struct wishes {
    Triga__Invite invite;
    bool for_user;
    bool for_admin;
    const char *address; /* or NULL */
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct wishes *wishes = context;
    switch (id) {
    case OPTION_USER:
        wishes->for_user = true;
        wishes->invite.user = (char *)value;
        return 0;
    case OPTION_ADMIN:
        wishes->for_admin = true;
        return 0;
    case OPTION_EXPIRES:
        return cli_parse_duration(value, &wishes->invite.expires_s, err);
    case OPTION_LASTS:
        return cli_parse_duration(value, &wishes->invite.lasts_s, err);
    default:
        wishes->address = value;
        return tcp_parse(value, &(struct tcp_address){0}, err);
    }
}

static void advise(const struct wishes *wishes, const Triga__Token *token)
{
    fprintf(stderr, "Within %s, %s: %s LINE\n", tg_duration_text(token->left_s).text,
            wishes->for_user ? "the user runs" : "run on each node",
            wishes->for_user ? "triga login" : "triga-agent join");
}

static int print_invitation(struct cli *cli, const struct wishes *wishes,
                            const Triga__Invitation *made, struct tg_error *err)
{
    /* An address that works from here is a better guess than the daemon's name for itself. */
    const char *known = tcp_is_meant(cli->address) ? cli->address : made->address;
    struct invitation invitation;
    if (tcp_parse(wishes->address ? wishes->address : known, &invitation.address, err) < 0)
        return -1;
    snprintf(invitation.fingerprint.hex, sizeof invitation.fingerprint.hex, "%s",
             made->fingerprint);
    snprintf(invitation.secret.hex, sizeof invitation.secret.hex, "%s", made->secret);

    char *line = invitation_text(&invitation);
    cli->result = json_pack("{s:I, s:o, s:o}", "id", (json_int_t)made->token->id, "invitation",
                            tg_json_text(line), "left_s", tg_json_real(made->token->left_s));
    if (!cli->json) {
        advise(wishes, made->token);
        puts(line);
    }
    free(line);
    return 0;
}

int command_invite(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    struct wishes wishes = {.invite = TRIGA__INVITE__INIT};
    if (cli_parse_bare(cli, &syntax, argc, argv, take_option, &wishes, err) < 0)
        return -1;
    if (wishes.for_admin && !wishes.for_user)
        return tg_fail(err, EINVAL, "--admin needs --user NAME");
    wishes.invite.role = wishes.for_user ? TRIGA__TOKEN__ROLE__USER : TRIGA__TOKEN__ROLE__NODE;
    if (wishes.for_admin)
        wishes.invite.role = TRIGA__TOKEN__ROLE__ADMIN;

    const Triga__Reply *reply =
        remote_call(cli, REMOTE_REQUEST(INVITE, .invite = &wishes.invite), err);
    return reply ? print_invitation(cli, &wishes, reply->invitation, err) : -1;
}
