#include "daemon/server/waiting.h"

#include <math.h>
#include <uthash.h>
#include <utlist.h>

#include "daemon/server/connection.h"
#include "proto/limits.h"

/* The calls that wait for one job. It exists while there are any, or while it is touched. */
struct bench {
    uint64_t job;
    struct waiting_room *room;
    struct parking *parked;
    bool touched;
    struct bench *prev, *next; /* among the touched */
    UT_hash_handle hh;
};

struct parking {
    struct call *call;
    struct bench *bench;
    uv_timer_t patience;
    struct parking *prev, *next;
};

static struct bench *find_bench(const struct waiting_room *room, uint64_t job)
{
    struct bench *bench;
    HASH_FIND(hh, room->benches, &job, sizeof job, bench);
    return bench;
}

static void remove_if_unused(struct bench *bench)
{
    if (bench->parked || bench->touched)
        return;
    HASH_DEL(bench->room->benches, bench);
    free(bench);
}

static void free_parking(uv_handle_t *patience)
{
    free(patience->data);
}

static void leave_room(struct call *call)
{
    struct parking *parking = call->parking;
    call->parking = NULL;
    call->leave_room = NULL;
    DL_DELETE(parking->bench->parked, parking);
    remove_if_unused(parking->bench);
    uv_close((uv_handle_t *)&parking->patience, free_parking);
}

static void lose_patience(uv_timer_t *patience)
{
    struct parking *parking = patience->data;
    parking->call->impatient = true;
    parking->call->run(parking->call->context, parking->call);
}

int waiting_park(struct waiting_room *room, struct call *call, uint64_t job, double timeout_s)
{
    tg_arena_fini(&call->arena);
    if (call->parking)
        return CALL_TAKEN;

    struct bench *bench = find_bench(room, job);
    if (!bench) {
        bench = TG_NEW(struct bench);
        bench->job = job;
        bench->room = room;
        HASH_ADD(hh, room->benches, job, sizeof bench->job, bench);
    }
    struct parking *parking = TG_NEW(struct parking);
    parking->call = call;
    parking->bench = bench;
    DL_PREPEND(bench->parked, parking);
    call->parking = parking;
    call->leave_room = leave_room;

    double wait_s = timeout_s > 0 && timeout_s < MAX_WAIT_S ? timeout_s : MAX_WAIT_S;
    uv_timer_init(call->connection->idle.loop, &parking->patience);
    parking->patience.data = parking;
    uv_timer_start(&parking->patience, lose_patience, (uint64_t)ceil(wait_s * 1000), 0);
    return CALL_TAKEN;
}

void waiting_touch(struct waiting_room *room, uint64_t job)
{
    struct bench *bench = find_bench(room, job);
    if (bench && !bench->touched) {
        bench->touched = true;
        DL_APPEND(room->touched, bench);
    }
}

void waiting_wake(struct waiting_room *room)
{
    while (room->touched) {
        struct bench *bench = room->touched;
        struct parking *parking;
        struct parking *next;
        DL_FOREACH_SAFE (bench->parked, parking, next)
            parking->call->run(parking->call->context, parking->call);
        DL_DELETE(room->touched, bench);
        bench->touched = false;
        remove_if_unused(bench);
    }
}

const Triga__Request *waiting_find(const struct waiting_room *room, uint64_t job,
                                   Triga__Request__BodyCase kind)
{
    const struct bench *bench = find_bench(room, job);
    const struct parking *parking;
    DL_FOREACH (bench ? bench->parked : NULL, parking)
        if (parking->call->request->body_case == kind)
            return parking->call->request;
    return NULL;
}
