/* access.c - invitations and tokens: making, redeeming, listing and revoking them. */
#include "daemon/server/handlers/handlers.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "common/log.h"
#include "common/macros.h"
#include "daemon/server/access/gate.h"
#include "daemon/server/access/users.h"
#include "daemon/server/handlers/join.h"
#include "proto/node_name.h"
#include "proto/secret.h"

enum {
    TOKENS_PER_PAGE = 1000
};

static const double usual_expiry_s = 3600;

static const enum role roles[] = {
    [TRIGA__TOKEN__ROLE__USER] = ROLE_USER,
    [TRIGA__TOKEN__ROLE__ADMIN] = ROLE_ADMIN,
    [TRIGA__TOKEN__ROLE__NODE] = ROLE_NODE,
};

static bool is_for_nodes(const struct store_token *row)
{
    return role_named(row->role) == ROLE_NODE;
}

static Triga__Token *describe(const struct scheduler *scheduler, struct call *call,
                              const struct store_token *row)
{
    double now = scheduler_now(scheduler);
    Triga__Token *token = CALL_NEW(call, token);
    token->id = row->id;
    token->is_invitation = !row->invitation;
    for (size_t role = 0; role < TG_COUNT(roles); role++)
        if (roles[role] == role_named(row->role))
            token->role = (Triga__Token__Role)role;
    token->name = tg_arena_strdup(&call->arena, row->name);
    token->state = tg_arena_strdup(&call->arena, token_state(row, now));
    token->age_s = now - row->created_at;
    token->left_s = token_is_valid(row, now) ? row->expires_at - now : NAN;
    return token;
}

static int check_gate(const struct scheduler *scheduler, struct tg_error *err)
{
    if (!scheduler->gate)
        return tg_fail(err, EINVAL,
                       "the daemon takes no connections from other hosts; stop it and start it "
                       "with --listen ADDRESS:PORT, or with `listen` set in its file");
    return 0;
}

int handle_hello(TG_UNUSED struct scheduler *scheduler, struct call *call,
                 TG_UNUSED struct tg_error *err)
{
    CALL_REPLY(call, HELLO, hello, nothing);
    return CALL_DONE;
}

static int check_invite(const Triga__Invite *invite, struct tg_error *err)
{
    if ((size_t)invite->role >= TG_COUNT(roles))
        return tg_fail(err, EINVAL, "the daemon does not know that role; upgrade it");
    if (!isfinite(invite->expires_s + invite->lasts_s) || invite->expires_s < 0 ||
        invite->lasts_s < 0)
        return tg_fail(err, EINVAL, "an invitation's times must be positive");
    if (roles[invite->role] != ROLE_NODE)
        return users_check_name(invite->user, err);
    return invite->user[0] ? tg_fail(err, EINVAL, "an invitation for nodes names no user") : 0;
}

int handle_invite(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__Invite *invite = call->request->invite;
    if (check_gate(scheduler, err) < 0 || check_invite(invite, err) < 0)
        return -1;
    struct tg_digest secret = secret_create();
    struct tg_digest digest = secret_digest(secret.hex);
    double now = scheduler_now(scheduler);
    struct store_token row = {
        .digest = digest.hex,
        .role = role_name(roles[invite->role]),
        .name = invite->user,
        .lasts_s = invite->lasts_s > 0 ? invite->lasts_s : NAN,
        .created_at = now,
        .expires_at = now + (invite->expires_s > 0 ? invite->expires_s : usual_expiry_s),
    };
    store_add_token(scheduler->db, &row);
    tg_log_info("%s made invitation %" PRIu64 ", for %s %s", users_name(call->uid, &call->arena),
                row.id, row.role, row.name[0] ? row.name : "tokens");

    Triga__Invitation *invitation = CALL_REPLY(call, INVITATION, invitation, invitation);
    invitation->token = describe(scheduler, call, &row);
    invitation->secret = tg_arena_strdup(&call->arena, secret.hex);
    invitation->fingerprint = scheduler->gate->authority.fingerprint.hex;
    invitation->address = tg_arena_strdup(&call->arena, tcp_text(&scheduler->gate->address).text);
    return CALL_DONE;
}

static bool was_removed(struct scheduler *scheduler, struct call *call, const char *name)
{
    return !node_by_name(&scheduler->nodes, name) &&
           store_find_node(scheduler->db, name, &(struct store_node){0}, &call->arena);
}

static void end_token(struct scheduler *scheduler, struct call *call, uint64_t id)
{
    store_end_token(scheduler->db, id, "revoked");
    switchboard_drop_holders(call->connection->board, id, call->connection);
}

/* Many hosts share an invitation, and none of them may become a node that has a token. A name thus
 * has at most one that is valid. */
static int claim_node_name(struct scheduler *scheduler, struct call *call, const char *name,
                           struct tg_error *err)
{
    if (node_name_check(name, err) < 0)
        return -1;
    struct store_token earlier;
    if (store_find_node_token(scheduler->db, name, &earlier, &call->arena) &&
        token_is_valid(&earlier, scheduler_now(scheduler))) {
        if (!was_removed(scheduler, call, name))
            return tg_fail(err, EEXIST,
                           "node %s has joined already; choose another --name, or first have an "
                           "admin run 'triga revoke %" PRIu64 "'",
                           name, earlier.id);
        end_token(scheduler, call, earlier.id);
    }
    const struct node *known = node_by_name(&scheduler->nodes, name);
    if (known && known->connection)
        return tg_fail(err, EEXIST, "another agent is connected as node %s; choose another --name",
                       name);
    return 0;
}

static int check_redeemable(struct scheduler *scheduler, struct call *call,
                            const struct store_token *invitation, struct tg_error *err)
{
    const char *node = call->request->redeem->node;
    if (!token_is_valid(invitation, scheduler_now(scheduler)))
        return tg_fail(err, EACCES,
                       "the invitation is %s; an admin makes another with 'triga invite'",
                       token_state(invitation, scheduler_now(scheduler)));
    if (is_for_nodes(invitation) && !node[0])
        return tg_fail(err, EINVAL, "the invitation is for nodes; give it to 'triga-agent join'");
    if (is_for_nodes(invitation) && invitation->name[0] && strcmp(invitation->name, node) != 0)
        return tg_fail(err, EACCES, "the invitation is only for node %s", invitation->name);
    if (!is_for_nodes(invitation) && node[0])
        return tg_fail(err, EINVAL, "the invitation is for a user; give it to 'triga login'");
    return 0;
}

static void issue(struct scheduler *scheduler, struct call *call,
                  const struct store_token *invitation, struct store_token *token)
{
    const Triga__Redeem *redeem = call->request->redeem;
    *token = (struct store_token){
        .digest = redeem->token_digest,
        .invitation = invitation->id,
        .role = invitation->role,
        .name = is_for_nodes(invitation) ? redeem->node : invitation->name,
        .lasts_s = NAN,
        .created_at = scheduler_now(scheduler),
        .expires_at = scheduler_now(scheduler) + invitation->lasts_s,
    };
    store_add_token(scheduler->db, token);
    if (!is_for_nodes(invitation))
        store_end_token(scheduler->db, invitation->id, "used");
    tg_log_info("%s %s, at %s, redeemed invitation %" PRIu64 " for token %" PRIu64, token->role,
                token->name, connection_origin(call->connection).text, invitation->id, token->id);
}

int handle_redeem(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__Redeem *redeem = call->request->redeem;
    if (check_gate(scheduler, err) < 0)
        return -1;
    struct tg_digest digest = secret_digest(redeem->secret);
    struct store_token invitation = {.digest = digest.hex};
    if (!store_find_token(scheduler->db, &invitation, &call->arena) || invitation.invitation)
        return tg_fail(
            err, EACCES,
            "the invitation is not one of this cluster's; check that it was copied whole");

    struct store_token token = {.digest = redeem->token_digest};
    bool is_repeat = store_find_token(scheduler->db, &token, &call->arena);
    if (!tg_digest_is_valid(redeem->token_digest) ||
        (is_repeat && token.invitation != invitation.id))
        return tg_fail(err, EINVAL, "give the SHA-256 of a new token, in lower-case hex");
    if (!is_repeat) {
        if (check_redeemable(scheduler, call, &invitation, err) < 0 ||
            (redeem->node[0] && claim_node_name(scheduler, call, redeem->node, err) < 0))
            return -1;
        issue(scheduler, call, &invitation, &token);
    }
    Triga__Redeemed *redeemed = CALL_REPLY(call, REDEEMED, redeemed, redeemed);
    redeemed->name = (char *)token.name;
    redeemed->authority = (char *)scheduler->gate->authority.certificate;
    return CALL_DONE;
}

static bool may_manage(struct call *call, const struct store_token *row)
{
    return call_is_from_admin(call) ||
           (!is_for_nodes(row) && strcmp(row->name, users_name(call->uid, &call->arena)) == 0);
}

int handle_list_tokens(struct scheduler *scheduler, struct call *call,
                       TG_UNUSED struct tg_error *err)
{
    const Triga__ListTokens *query = call->request->list_tokens;
    Triga__TokenList *list = CALL_REPLY(call, TOKENS, tokens, token_list);
    struct store_token row;
    struct sql_rows *rows = store_tokens(scheduler->db, query->after);
    while (!list->more && SQL_NEXT(rows, &row)) {
        if (!may_manage(call, &row) ||
            !(query->all || token_is_valid(&row, scheduler_now(scheduler))))
            continue;
        Triga__Token *token = describe(scheduler, call, &row);
        token->connections = switchboard_count_holders(call->connection->board, row.id);
        MESSAGE_ADD(&call->arena, list, tokens, token);
        list->more = list->n_tokens == TOKENS_PER_PAGE;
    }
    sql_stop(rows);
    return CALL_DONE;
}

int handle_revoke(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    uint64_t id = call->request->revoke->id;
    struct store_token row = {.id = id ? id : call->connection->party.token};
    if (!store_find_token(scheduler->db, &row, &call->arena))
        return tg_fail(err, ENOENT, "there is no token %" PRIu64 "; 'triga tokens' lists them", id);
    if (!may_manage(call, &row))
        return tg_fail(err, EACCES, "token %" PRIu64 " is not yours", id);
    if (!row.ended) {
        row.ended = "revoked";
        end_token(scheduler, call, row.id);
        tg_log_info("%s revoked token %" PRIu64, users_name(call->uid, &call->arena), row.id);
    }
    call->reply.body_case = TRIGA__REPLY__BODY_REVOKED;
    call->reply.revoked = describe(scheduler, call, &row);
    return CALL_DONE;
}
