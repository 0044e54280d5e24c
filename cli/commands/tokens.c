#include <errno.h>
#include <inttypes.h>

#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "common/macros.h"
#include "common/units.h"

static const struct tg_option options[] = {
    {1, "all", NULL, "also list those that are used, expired or revoked", 'a'},
    {0},
};

static const struct tg_syntax tokens_syntax = {
    .usage = "triga tokens [--all]",
    .summary = "Lists the invitations and tokens that let other hosts in.",
    .groups = {options},
    .details = "An admin sees everybody's, and a user their own. No secret can be shown again.",
};

static const struct tg_syntax revoke_syntax = {
    .usage = "triga revoke ID...",
    .summary = "Ends tokens or invitations, and drops the connections that use them.",
    .details = "'triga tokens' gives the ids. Revoking an invitation leaves the tokens that it\n"
               "has given. A user's jobs go on; a node's run again elsewhere once it is lost.",
};

static const char *kind_of(const Triga__Token *token)
{
    return token->is_invitation ? "invitation" : "token";
}

static const char *role_of(const Triga__Token *token)
{
    static const char *const names[] = {"user", "admin", "node"};
    return (size_t)token->role < TG_COUNT(names) ? names[token->role] : "unknown";
}

static json_t *token_json(const Triga__Token *token)
{
    return json_pack("{s:I, s:s, s:s, s:o, s:o, s:o, s:o, s:I}", "id", (json_int_t)token->id,
                     "kind", kind_of(token), "role", role_of(token), "name",
                     tg_json_text(token->name), "state", tg_json_text(token->state), "age_s",
                     tg_json_real(token->age_s), "left_s", tg_json_real(token->left_s),
                     "connections", (json_int_t)token->connections);
}

static void add_row(struct table *table, const Triga__Token *token)
{
    table_add(table, "%" PRIu64, token->id);
    table_add(table, "%s", kind_of(token));
    table_add(table, "%s", role_of(token));
    table_add(table, "%s", token->name);
    table_add(table, "%s", token->state);
    table_add(table, "%s", tg_duration_text(token->age_s).text);
    table_add(table, "%s", tg_duration_text(token->left_s).text);
    table_add(table, "%u", token->connections);
}

static int list(struct cli *cli, bool all, struct table *table, struct tg_error *err)
{
    Triga__ListTokens query = TRIGA__LIST_TOKENS__INIT;
    query.all = all;
    for (bool more = true; more;) {
        const Triga__Reply *reply =
            remote_call(cli, REMOTE_REQUEST(LIST_TOKENS, .list_tokens = &query), err);
        if (!reply)
            return -1;
        for (size_t i = 0; i < reply->tokens->n_tokens; i++) {
            const Triga__Token *token = reply->tokens->tokens[i];
            json_array_append_new(cli->result, token_json(token));
            add_row(table, token);
            query.after = token->id;
        }
        more = reply->tokens->more;
    }
    return 0;
}

int command_tokens(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    bool all = false;
    if (cli_parse_bare(cli, &tokens_syntax, argc, argv, cli_set_flag, &all, err) < 0)
        return -1;
    cli->result = json_array();
    struct table table = table_with_headings((const char *[]){"ID", "KIND", "ROLE", "NAME", "STATE",
                                                              "AGE", "LEFT", "CONNECTIONS", NULL});
    int status = list(cli, all, &table, err);
    if (status == 0 && !cli->json)
        table_show(&table, (const char *[]){"CONNECTIONS", "AGE", "LEFT", "KIND", NULL});
    table_fini(&table);
    return status;
}

static int revoke_one(struct cli *cli, int64_t id, struct tg_error *err)
{
    Triga__Revoke order = TRIGA__REVOKE__INIT;
    order.id = (uint64_t)id;
    const Triga__Reply *reply = remote_call(cli, REMOTE_REQUEST(REVOKE, .revoke = &order), err);
    if (!reply)
        return -1;
    const Triga__Token *token = reply->revoked;
    json_array_append_new(cli->result, token_json(token));
    if (!cli->json)
        terminal_say("The %s for %s %s is %s.", kind_of(token),
                     token->name[0] ? role_of(token) : "new",
                     token->name[0] ? token->name : "nodes", token->state);
    return 0;
}

int command_revoke(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    int first = cli_parse(cli, &revoke_syntax, argc, argv, NULL, NULL, err);
    if (first < 0)
        return -1;
    if (first == argc)
        return tg_fail(err, EINVAL, "an id is missing; 'triga tokens' lists them");
    int64_t *ids = tg_arena_calloc(&cli->arena, (size_t)argc, sizeof *ids);
    for (int i = first; i < argc; i++)
        if (tg_parse_integer(argv[i], 1, INT64_MAX, &ids[i], err) < 0)
            return tg_fail_within(err, "give ids from 'triga tokens'");

    cli->result = json_array();
    for (int i = first; i < argc; i++)
        if (revoke_one(cli, ids[i], err) < 0)
            return -1;
    return 0;
}
