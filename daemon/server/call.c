#include "daemon/server/call.h"

#include <utlist.h>

#include "daemon/server/connection.h"
#include "proto/status.h"

struct offload {
    uv_work_t request;
    call_work *work;
    void *subject;
    int status;
    struct tg_error err;
};

void call_abandon(struct call *call)
{
    if (call->leave_room)
        call->leave_room(call);
    if (call->connection)
        DL_DELETE(call->connection->calls, call);
    call->connection = NULL;
    if (call->offload)
        return; /* The pool still has it, and finish_work() comes back here. */
    tg_arena_fini(&call->arena);
    tg_arena_fini(&call->request_arena);
    free(call);
}

void call_answer(struct call *call)
{
    connection_hold(call->connection, &call->reply);
    call_abandon(call);
}

void call_refuse(struct call *call, const struct tg_error *why)
{
    Triga__Error *error = CALL_REPLY(call, ERROR, error, error);
    error->code = status_code_of(why);
    error->message = (char *)why->message;
    call_answer(call);
}

static void do_work(uv_work_t *request)
{
    struct call *call = request->data;
    struct offload *offload = call->offload;
    offload->status = offload->work(offload->subject, call, &offload->err);
}

static void finish_work(uv_work_t *request, int cancelled)
{
    (void)cancelled; /* Nothing cancels it. */
    struct call *call = request->data;
    struct offload *offload = call->offload;
    call->offload = NULL;
    call->worked = true;
    if (call->connection)
        link_resume(call->connection->link);

    if (!call->connection)
        call_abandon(call);
    else if (offload->status < 0)
        call_refuse(call, &offload->err);
    else
        call->run(call->context, call);
    free(offload);
}

int call_offload(struct call *call, call_work *work, void *subject)
{
    if (call->leave_room)
        call->leave_room(call);
    call->offload = TG_NEW(struct offload);
    call->offload->request.data = call;
    call->offload->work = work;
    call->offload->subject = subject;
    link_pause(call->connection->link);
    uv_queue_work(call->connection->idle.loop, &call->offload->request, do_work, finish_work);
    return CALL_TAKEN;
}

bool call_is_from_admin(const struct call *call)
{
    return call->role == ROLE_ADMIN;
}

bool call_may_act_for(const struct call *call, uint32_t uid)
{
    return call->uid == uid || call_is_from_admin(call);
}
