#include "daemon/server/access/party.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/macros.h"
#include "daemon/server/access/users.h"
#include "proto/secret.h"

static const char *const role_names[] = {"stranger", "user", "admin", "node"};

const char *role_name(enum role role)
{
    return role_names[role];
}

enum role role_named(const char *name)
{
    for (size_t role = 0; role < TG_COUNT(role_names); role++)
        if (strcmp(role_names[role], name) == 0)
            return (enum role)role;
    return ROLE_STRANGER;
}

const char *token_state(const struct store_token *token, double now)
{
    if (token->ended)
        return token->ended;
    return now >= token->expires_at ? "expired" : "valid";
}

bool token_is_valid(const struct store_token *token, double now)
{
    return strcmp(token_state(token, now), "valid") == 0;
}

struct party party_of_account(struct sql *db, uint32_t uid)
{
    /* Root and the daemon's own account could read the database anyway. */
    bool is_admin = uid == 0 || uid == geteuid();
    return (struct party){
        .role = is_admin ? ROLE_ADMIN : ROLE_USER,
        .uid = users_by_account(db, uid),
        .is_trusted = is_admin,
    };
}

static struct party party_of_row(struct sql *db, const struct store_token *row)
{
    struct party party = {
        .role = role_named(row->role), .token = row->id, .expires_at = row->expires_at};
    party.is_trusted = party.role == ROLE_NODE;
    party.uid = party.role == ROLE_NODE ? USERS_NOBODY : users_by_name(db, row->name);
    if (party.role == ROLE_NODE)
        snprintf(party.node, sizeof party.node, "%s", row->name);
    return party;
}

int party_of_token(struct sql *db, const char *token, double now, struct party *party,
                   struct tg_error *err)
{
    struct tg_arena arena = {0};
    struct tg_digest digest = secret_digest(token);
    struct store_token row = {.digest = digest.hex};
    int status = 0;
    if (!store_find_token(db, &row, &arena) || !row.invitation)
        status = tg_fail(err, EACCES, "the token is not one of this cluster's");
    else if (!token_is_valid(&row, now))
        status = tg_fail(err, EACCES, "the token of %s is %s", row.name, token_state(&row, now));
    else
        *party = party_of_row(db, &row);
    tg_arena_fini(&arena);
    return status;
}
