/* What of sharing survives a restart: usage, and reserved nodes. */
#include "daemon/server/sharing/sharing.h"

#include "daemon/server/access/users.h"
#include "daemon/server/scheduler.h"

static void tell_core(struct scheduler *scheduler, const struct store_reservation *row)
{
    struct core_reservation reservation = {.until = row->until};
    if (row->is_group)
        reservation.group = row->owner;
    else
        reservation.user = users_by_name(scheduler->db, row->owner);
    core_reserve_node(scheduler->core, row->node, &reservation);
}

void sharing_reserve(struct scheduler *scheduler, const struct store_reservation *reservation)
{
    store_put_reservation(scheduler->db, reservation);
    tell_core(scheduler, reservation);
}

void sharing_end_reservation(struct scheduler *scheduler, uint32_t node)
{
    store_end_reservation(scheduler->db, node);
    core_reserve_node(scheduler->core, node, NULL);
}

void sharing_restore_usage(struct scheduler *scheduler)
{
    scheduler->sharing.day = sharing_day(scheduler_now(scheduler));
    struct store_reading row;
    for (struct sql_rows *rows = store_latest_readings(scheduler->db); SQL_NEXT(rows, &row);) {
        struct core_meter meter = {
            .resource = row.resource, .total = row.total, .recent = row.recent};
        core_restore_meter(scheduler->core, row.uid, &meter, row.at);
    }
}

void sharing_restore_reservations(struct scheduler *scheduler)
{
    double now = scheduler_now(scheduler);
    struct tg_arena arena = {0};
    TG_FOREACH (node, &scheduler->nodes.by_id) {
        struct store_reservation reservation;
        if (store_find_reservation(scheduler->db, (*node)->id, now, &reservation, &arena))
            tell_core(scheduler, &reservation);
    }
    tg_arena_fini(&arena);
}

static void store_user(struct scheduler *scheduler, uint32_t uid, bool only_if_busy)
{
    double now = scheduler_now(scheduler);
    struct core_usage usage;
    core_usage(scheduler->core, now, uid, &usage);
    uint64_t held = 0;
    for (size_t i = 0; i < usage.meter_count; i++)
        held |= usage.meters[i].held;
    for (size_t i = 0; i < usage.meter_count && (held || !only_if_busy); i++) {
        const struct core_meter *meter = &usage.meters[i];
        struct store_reading row = {uid,          meter->resource, scheduler->sharing.day,
                                    meter->total, meter->recent,   now};
        store_put_reading(scheduler->db, &row);
    }
}

void sharing_store_usage(struct scheduler *scheduler)
{
    for (uint32_t uid; core_next_used(scheduler->core, &uid);)
        store_user(scheduler, uid, false);

    /* A job that runs through midnight counts towards both days. */
    uint32_t today = sharing_day(scheduler_now(scheduler));
    if (today == scheduler->sharing.day)
        return;
    for (size_t i = 0; i < core_user_count(scheduler->core); i++)
        store_user(scheduler, core_user_id(scheduler->core, i), true);
    scheduler->sharing.day = today;
}
