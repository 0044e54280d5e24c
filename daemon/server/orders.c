#include "daemon/server/orders.h"

#include <math.h>

#include "daemon/server/connection.h"
#include "daemon/server/meeting.h"
#include "daemon/server/spec.h"
#include "daemon/server/storage/file_store.h"
#include "db/checkpoints.h"

static void hold(const struct node *node, Triga__Orders *orders)
{
    Triga__Reply reply = TRIGA__REPLY__INIT;
    reply.body_case = TRIGA__REPLY__BODY_ORDERS;
    reply.orders = orders;
    if (node->connection)
        connection_hold(node->connection, &reply);
}

static void hold_stop(const struct node *node, Triga__Stop *stop)
{
    Triga__Orders orders = TRIGA__ORDERS__INIT;
    orders.stops = &stop;
    orders.n_stops = 1;
    hold(node, &orders);
}

void orders_stop(const struct node *node, uint64_t attempt)
{
    Triga__Stop stop = TRIGA__STOP__INIT;
    stop.attempt = attempt;
    hold_stop(node, &stop);
}

void orders_evict(const struct node *node, uint64_t attempt)
{
    Triga__Stop stop = TRIGA__STOP__INIT;
    stop.attempt = attempt;
    stop.evict = true;
    hold_stop(node, &stop);
}

void orders_limit_time(const struct node *node, uint64_t attempt, double limit_s)
{
    Triga__Stop stop = TRIGA__STOP__INIT;
    stop.attempt = attempt;
    stop.time_limit_s = limit_s > 0 ? limit_s : INFINITY;
    hold_stop(node, &stop);
}

void orders_stop_task(const struct node *node, uint64_t attempt, uint32_t task)
{
    Triga__Stop stop = TRIGA__STOP__INIT;
    stop.attempt = attempt;
    stop.one_task = true;
    stop.task = task;
    hold_stop(node, &stop);
}

void orders_visit(const struct node *node, Triga__Visit *visit)
{
    Triga__Orders orders = TRIGA__ORDERS__INIT;
    orders.visits = &visit;
    orders.n_visits = 1;
    hold(node, &orders);
}

static void add_skips(Triga__Start *start, const struct core_range *wanted, size_t wanted_count,
                      struct tg_arena *arena)
{
    uint32_t task = start->first_task;
    for (size_t i = 0; i <= wanted_count; i++) {
        uint32_t gap_end =
            i < wanted_count ? wanted[i].first : start->first_task + start->task_count;
        for (; task < gap_end; task++)
            MESSAGE_ADD(arena, start, skip, task);
        if (i < wanted_count)
            task += wanted[i].count;
    }
}

static void add_resources(Triga__Start *start, const struct core_attempt *attempt,
                          struct tg_arena *arena)
{
    const struct core_share *share = &attempt->shares[0];
    start->cpu_milli = share->cpu_milli;
    start->memory_bytes = share->memory_bytes;
    start->device_type = (char *)attempt->type;
    for (uint32_t i = 0; i < share->device_count; i++) {
        Triga__Start__Grant *grant = message_new(arena, &triga__start__grant__descriptor);
        grant->device = (char *)share->devices[i];
        grant->milli = share->device_milli;
        MESSAGE_ADD(arena, start, grants, grant);
    }

    /* Only a stated mem= is a limit. */
    struct shape stated;
    struct tg_error unused;
    if (shape_parse(start->spec->on[attempt->option], &stated, &unused) == 0)
        start->memory_limit_bytes = stated.memory_bytes;
}

static void add_checkpoint(struct sql *db, Triga__Start *start, const struct core_attempt *attempt,
                           struct tg_arena *arena)
{
    struct store_checkpoint checkpoint;
    if (!store_find_checkpoint(db, attempt->job, attempt->range.first, &checkpoint, arena))
        return;
    start->checkpoint = (char *)checkpoint.manifest;
    start->ran_s = attempt->resumes_after_s;
}

void orders_start(struct scheduler *scheduler, const struct core_attempt *attempt,
                  const struct core_range *wanted, size_t wanted_count)
{
    const struct node *node = node_of_attempt(&scheduler->nodes, attempt);
    struct tg_arena arena = {0};
    Triga__Start *start = message_new(&arena, &triga__start__descriptor);
    start->spec = spec_load(scheduler->db, attempt->job, &arena);
    struct store_job job;
    if (store_find_job(scheduler->db, attempt->job, &job, &arena) &&
        attempt->option < start->spec->n_on) {
        start->attempt = attempt->id;
        start->job = attempt->job;
        start->spec->time_limit_s = job.time_limit_s;
        start->uid = job.uid;
        start->user = (char *)job.user;
        start->first_task = attempt->range.first;
        start->task_count = attempt->range.count;
        start->hand_back_s = attempt->hand_back_s;
        start->log_limit_bytes = start->spec->log_limit_bytes ? start->spec->log_limit_bytes
                                                              : scheduler->config->log_limit_bytes;
        if (start->spec->task_inputs[0] && node->connection &&
            connection_is_insider(node->connection))
            start->stored_in = bytes_of(file_store_folder(scheduler->files, job.uid, &arena));
        add_skips(start, wanted, wanted_count, &arena);
        add_resources(start, attempt, &arena);
        meeting_fill_start(scheduler, start, &arena);
        if (job.checkpoints)
            add_checkpoint(scheduler->db, start, attempt, &arena);

        Triga__Orders orders = TRIGA__ORDERS__INIT;
        MESSAGE_ADD(&arena, &orders, starts, start);
        hold(node, &orders);
    }
    tg_arena_fini(&arena);
}
