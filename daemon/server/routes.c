/* routes.c - from a request to its handler: versions, repeats, and the answer. */
#include "daemon/server/handlers.h"

#include <errno.h>

#include "common/macros.h"
#include "daemon/server/connection.h"
#include "proto/limits.h"

static const struct route {
    handler *handle;
    bool keyed; /* A repeat must not be carried out again. */
} routes[] = {
    [TRIGA__REQUEST__BODY_SUBMIT] = {handle_submit, true},
    [TRIGA__REQUEST__BODY_CANCEL] = {handle_cancel, true},
    [TRIGA__REQUEST__BODY_CHANGE_NODE] = {handle_change_node, false},
    [TRIGA__REQUEST__BODY_WAIT] = {handle_wait, false},
    [TRIGA__REQUEST__BODY_SHOW] = {handle_show, false},
    [TRIGA__REQUEST__BODY_WHY] = {handle_why, false},
    [TRIGA__REQUEST__BODY_LIST_JOBS] = {handle_list_jobs, false},
    [TRIGA__REQUEST__BODY_LIST_RESULTS] = {handle_list_results, false},
    [TRIGA__REQUEST__BODY_LIST_NODES] = {handle_list_nodes, false},
    [TRIGA__REQUEST__BODY_RELEASE] = {handle_release, false},
    [TRIGA__REQUEST__BODY_DESCRIBE_DAEMON] = {handle_describe_daemon, false},
    [TRIGA__REQUEST__BODY_READ_LOG] = {handle_read_log, false},
    [TRIGA__REQUEST__BODY_WRITE_INPUT] = {handle_write_input, false},
    [TRIGA__REQUEST__BODY_PUT_FILES] = {handle_put_files, false},
    [TRIGA__REQUEST__BODY_GET_FILES] = {handle_get_files, false},
    [TRIGA__REQUEST__BODY_JOIN] = {handle_join, false},
    [TRIGA__REQUEST__BODY_REPORT] = {handle_report, false},
    [TRIGA__REQUEST__BODY_APPEND_LOG] = {handle_append_log, false},
    [TRIGA__REQUEST__BODY_READ_INPUT] = {handle_read_input, false},
    [TRIGA__REQUEST__BODY_CHANGE_POLICY] = {handle_change_policy, true},
    [TRIGA__REQUEST__BODY_SHOW_POLICY] = {handle_show_policy, false},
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
        struct tg_buffer packed = {0};
        message_pack(&packed, &call->reply);
        row.reply = (struct sql_blob){packed.data, packed.size};
        store_add_reply(scheduler->db, &row);
        tg_buffer_fini(&packed);
    }
    return outcome;
}

static int handle(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    if (agree_on_protocol(call, err) < 0)
        return -1;
    size_t body = call->request->body_case;
    if (body >= TG_COUNT(routes) || !routes[body].handle)
        return tg_fail(err, EINVAL, "the daemon (triga %s) does not know this request; upgrade it",
                       TRIGA_VERSION);
    if (routes[body].keyed && call->request->key.len > 0)
        return handle_once(scheduler, call, routes[body].handle, err);
    return routes[body].handle(scheduler, call, err);
}

void route_call(struct scheduler *scheduler, struct call *call)
{
    struct tg_error err;
    scheduler_advance_clock(scheduler);
    int outcome = handle(scheduler, call, &err);
    if (outcome < 0)
        call_refuse(call, &err);
    else if (outcome == CALL_DONE)
        call_answer(call);
}
