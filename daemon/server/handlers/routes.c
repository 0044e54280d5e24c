/* routes.c - from a request to its handler: versions, who may ask, repeats, and the answer. */
#include "daemon/server/handlers/handlers.h"

#include <errno.h>

#include "common/log.h"
#include "common/macros.h"
#include "daemon/server/access/users.h"
#include "daemon/server/connection.h"
#include "daemon/server/rows.h"
#include "db/replies.h"
#include "proto/limits.h"

/* Who may make a request besides admins, who may make any. So a route that says nothing is theirs
 * alone. A handler that is open to others checks that the job or the attempt is the caller's. */
enum callers {
    ADMINS = 0,
    USERS = 1 << ROLE_USER,
    AGENTS = USERS | 1 << ROLE_NODE, /* A user may run an agent, for their own jobs. */
    ANYONE = AGENTS | 1 << ROLE_STRANGER,
};

static const struct route {
    handler *handle;
    bool keyed; /* A repeat must not be carried out again. */
    enum callers callers;
} routes[] = {
    [TRIGA__REQUEST__BODY_SUBMIT] = {handle_submit, true, USERS},
    [TRIGA__REQUEST__BODY_SUBMIT_BATCH] = {handle_submit_batch, true, USERS},
    [TRIGA__REQUEST__BODY_CANCEL] = {handle_cancel, true, USERS},
    [TRIGA__REQUEST__BODY_CHANGE_NODE] = {handle_change_node, false, USERS},
    [TRIGA__REQUEST__BODY_WAIT] = {handle_wait, false, USERS},
    [TRIGA__REQUEST__BODY_SHOW] = {handle_show, false, USERS},
    [TRIGA__REQUEST__BODY_WHY] = {handle_why, false, USERS},
    [TRIGA__REQUEST__BODY_LIST_JOBS] = {handle_list_jobs, false, USERS},
    [TRIGA__REQUEST__BODY_OVERVIEW] = {handle_overview, false, USERS},
    [TRIGA__REQUEST__BODY_LIST_RESULTS] = {handle_list_results, false, USERS},
    [TRIGA__REQUEST__BODY_LIST_NODES] = {handle_list_nodes, false, USERS},
    [TRIGA__REQUEST__BODY_READ_LOG] = {handle_read_log, false, USERS},
    [TRIGA__REQUEST__BODY_WRITE_INPUT] = {handle_write_input, false, USERS},
    [TRIGA__REQUEST__BODY_EXEC] = {handle_exec, false, USERS},
    [TRIGA__REQUEST__BODY_VISIT_PUT] = {handle_visit_put, false, AGENTS},
    [TRIGA__REQUEST__BODY_VISIT_GET] = {handle_visit_get, false, AGENTS},
    [TRIGA__REQUEST__BODY_PUT_FILES] = {handle_put_files, false, AGENTS},
    [TRIGA__REQUEST__BODY_GET_FILES] = {handle_get_files, false, AGENTS},
    [TRIGA__REQUEST__BODY_JOIN] = {handle_join, false, AGENTS},
    [TRIGA__REQUEST__BODY_REPORT] = {handle_report, false, AGENTS},
    [TRIGA__REQUEST__BODY_APPEND_LOG] = {handle_append_log, false, AGENTS},
    [TRIGA__REQUEST__BODY_READ_INPUT] = {handle_read_input, false, AGENTS},
    [TRIGA__REQUEST__BODY_HELLO] = {handle_hello, false, AGENTS},
    [TRIGA__REQUEST__BODY_INVITE] = {handle_invite, false, ADMINS},
    [TRIGA__REQUEST__BODY_REDEEM] = {handle_redeem, false, ANYONE},
    [TRIGA__REQUEST__BODY_LIST_TOKENS] = {handle_list_tokens, false, USERS},
    [TRIGA__REQUEST__BODY_REVOKE] = {handle_revoke, false, USERS},
    [TRIGA__REQUEST__BODY_CHANGE_JOBS] = {handle_change_jobs, true, USERS},
    [TRIGA__REQUEST__BODY_SHOW_USAGE] = {handle_show_usage, false, USERS},
    [TRIGA__REQUEST__BODY_DESCRIBE_DAEMON] = {handle_describe_daemon, false, USERS},
    [TRIGA__REQUEST__BODY_CHANGE_POLICY] = {handle_change_policy, true, ADMINS},
    [TRIGA__REQUEST__BODY_SHOW_POLICY] = {handle_show_policy, false, USERS},
};

static int agree_on_protocol(struct call *call, struct tg_error *err)
{
    uint32_t oldest = TG_MAX(call->request->oldest_protocol, 1U);
    uint32_t newest = TG_MAX(call->request->newest_protocol, oldest);
    call->reply.protocol = TG_MIN(newest, (uint32_t)PROTOCOL_NEWEST);
    if (call->reply.protocol < TG_MAX(oldest, (uint32_t)PROTOCOL_OLDEST))
        return tg_fail(err, EPROTO,
                       "the daemon (triga %s) speaks protocol %d to %d, and this program %u to %u; "
                       "upgrade the older of the two",
                       TRIGA_VERSION, PROTOCOL_OLDEST, PROTOCOL_NEWEST, oldest, newest);
    return 0;
}

/* A connection's first request settles who it is, until its token expires. */
static int identify(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    struct connection *connection = call->connection;
    struct party party = connection->party;
    if (party.expires_at > 0 && scheduler_now(scheduler) >= party.expires_at) {
        connection->party = (struct party){0};
        return tg_fail(err, EACCES, "the token is expired");
    }
    if (party.role == ROLE_STRANGER && !link_is_remote(connection->link)) {
        party = party_of_account(scheduler->db, connection->account);
        connection_admit(connection, &party);
    } else if (party.role == ROLE_STRANGER && call->request->token[0]) {
        if (party_of_token(scheduler->db, call->request->token, scheduler_now(scheduler), &party,
                           err) < 0)
            return -1;
        connection_admit(connection, &party);
    }
    call->role = party.role;
    call->uid = party.role == ROLE_STRANGER ? USERS_NOBODY : party.uid;
    return 0;
}

static int check_role(const struct call *call, enum callers callers, struct tg_error *err)
{
    if (call->role == ROLE_ADMIN || (callers & 1U << call->role))
        return 0;
    if (call->role == ROLE_STRANGER)
        return tg_fail(err, EACCES, "a connection over TCP must open with a token");
    if (call->role == ROLE_NODE)
        return tg_fail(err, EACCES, "a node's token serves only to run a node");
    return tg_fail(err, EACCES,
                   "only an admin may do that: root or the daemon's account on its host, or a user "
                   "who was invited with --admin");
}

static int repeat_reply(struct call *call, struct sql_blob packed, struct tg_error *err)
{
    const Triga__Reply *first =
        message_unpack(&call->arena, &triga__reply__descriptor, packed.data, packed.size, err);
    if (!first)
        return -1;
    call->reply = *first;
    call->reply.id = call->request->id;
    return CALL_DONE;
}

/* The key is committed with the request's effect, so either both survive a crash or neither. */
static int handle_once(struct scheduler *scheduler, struct call *call, handler *handle,
                       struct tg_error *err)
{
    ProtobufCBinaryData key = call->request->key;
    if (key.len > MAX_KEY_BYTES)
        return tg_fail(err, EINVAL, "a request's key may have at most %d bytes", MAX_KEY_BYTES);
    struct store_reply row = {
        .uid = call->uid, .key = {key.data, key.len}, .at = scheduler_now(scheduler)};
    if (store_find_reply(scheduler->db, &row, &call->arena))
        return repeat_reply(call, row.reply, err);

    int outcome = handle(scheduler, call, err);
    if (outcome == CALL_DONE) {
        row.reply = rows_pack(&call->reply, &call->arena);
        store_add_reply(scheduler->db, &row);
    }
    return outcome;
}

static int handle(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    if (agree_on_protocol(call, err) < 0 || identify(scheduler, call, err) < 0)
        return -1;
    size_t body = call->request->body_case;
    if (body >= TG_COUNT(routes) || !routes[body].handle)
        return tg_fail(err, EINVAL, "the daemon (triga %s) does not know this request; upgrade it",
                       TRIGA_VERSION);
    if (check_role(call, routes[body].callers, err) < 0)
        return -1;
    if (routes[body].keyed && call->request->key.len > 0)
        return handle_once(scheduler, call, routes[body].handle, err);
    return routes[body].handle(scheduler, call, err);
}

/* A stranger gets one answer. */
static void dismiss_stranger(struct connection *connection, const struct tg_error *refusal)
{
    if (connection->party.role != ROLE_STRANGER || !link_is_remote(connection->link))
        return;
    if (refusal)
        tg_log_warning("refused %s: %s", connection_origin(connection).text, refusal->message);
    connection_dismiss(connection);
}

void route_call(struct scheduler *scheduler, struct call *call)
{
    struct tg_error err;
    scheduler_advance_clock(scheduler);
    int outcome = handle(scheduler, call, &err);
    if (outcome != CALL_TAKEN)
        dismiss_stranger(call->connection, outcome < 0 ? &err : NULL);
    if (outcome < 0)
        call_refuse(call, &err);
    else if (outcome == CALL_DONE)
        call_answer(call);
}
