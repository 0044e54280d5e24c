/* call.h - one request, from its arrival to its answer.
 *
 * A handler that cannot answer yet hands the call to call_offload() or to the waiting room, and is
 * later run again from the top. So it keeps no state of its own between runs. */
#pragma once

#include <uv.h>

#include "daemon/server/access/party.h"
#include "proto/message.h"
#include "proto/triga.pb-c.h"

struct call;
struct connection;

/* What a handler returns, besides -1 with an error. */
enum {
    CALL_DONE,  /* The reply is filled in. */
    CALL_TAKEN, /* It was answered, offloaded or parked: hands off. */
};

/* Runs on a thread of the pool, where it may block and may touch only `subject` and the call. */
typedef int call_work(void *subject, struct call *call, struct tg_error *err);

struct call {
    Triga__Request *request;
    struct tg_arena request_arena;
    Triga__Reply reply;
    struct tg_arena arena; /* for the handler and the reply; emptied when the call is parked */
    uint32_t uid;          /* These two are the connection's party's. */
    enum role role;
    struct connection *connection; /* NULL once the peer has left */

    bool worked;    /* Its offloaded work has succeeded. */
    bool impatient; /* It has been parked for long enough, and must be answered. */

    void (*run)(void *context, struct call *call); /* finds and runs its handler */
    void *context;
    void (*leave_room)(struct call *call); /* set while it is parked */
    struct parking *parking;
    struct offload *offload;
    struct call *prev, *next; /* the connection's unanswered calls */
};

/* Sets the reply's body to a new message and yields it: CALL_REPLY(call, JOBS, jobs, job_list). */
#define CALL_REPLY(call, CASE, field, type)               \
    ((call)->reply.body_case = TRIGA__REPLY__BODY_##CASE, \
     (call)->reply.field = CALL_NEW(call, type))
#define CALL_NEW(call, type) message_new(&(call)->arena, &triga__##type##__descriptor)

/* Each of these ends the call. */
void call_answer(struct call *call);
void call_refuse(struct call *call, const struct tg_error *why);
void call_abandon(struct call *call); /* for a peer that has left */

/* Does the work, during which the connection's later requests wait. Then it refuses the call if
 * that failed, or else runs the handler again. Returns CALL_TAKEN. */
int call_offload(struct call *call, call_work *work, void *subject);

bool call_is_from_admin(const struct call *call);
bool call_may_act_for(const struct call *call, uint32_t uid);
