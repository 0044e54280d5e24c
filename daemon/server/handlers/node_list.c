#include "daemon/server/handlers/node_list.h"

#include <math.h>

#include "common/macros.h"
#include "daemon/server/access/users.h"
#include "daemon/server/handlers/handlers.h"
#include "proto/limits.h"

static double quarantine_left_s(const struct scheduler *scheduler, const struct node *node,
                                const char *device)
{
    double until = core_quarantined_until(scheduler->core, node->id, device);
    return fmax(until - scheduler_now(scheduler), 0);
}

static char *state_of(const struct scheduler *scheduler, const struct node *node,
                      const struct core_node_status *status)
{
    if (status->lost)
        return "lost";
    if (!status->connected)
        return "disconnected";
    if (node->drained)
        return status->attempt_count > 0 ? "draining" : "drained";
    if (quarantine_left_s(scheduler, node, NULL) > 0)
        return "quarantined";
    return node->info->disk_is_full ? "disk_full" : "up";
}

static void describe_closures(struct scheduler *scheduler, struct tg_arena *arena,
                              const struct node *node, Triga__NodeList__Node *listed)
{
    double now = scheduler_now(scheduler);
    struct store_reservation reservation;
    if (store_find_reservation(scheduler->db, node->id, now, &reservation, arena)) {
        listed->reserved_for = (char *)reservation.owner;
        listed->for_group = reservation.is_group;
        listed->reserved_s = reservation.until - now;
    }
    listed->quarantine_s = quarantine_left_s(scheduler, node, NULL);
    for (size_t i = 0; i < node->info->n_devices; i++)
        MESSAGE_ADD(arena, listed, device_quarantine_s,
                    quarantine_left_s(scheduler, node, node->info->devices[i]->name));
}

Triga__NodeList__Node *node_list_describe(struct scheduler *scheduler, const struct node *node,
                                          struct tg_arena *arena)
{
    struct core_node_status status = {0};
    core_node_status(scheduler->core, node->id, &status);

    Triga__NodeList__Node *listed = message_new(arena, &triga__node_list__node__descriptor);
    listed->info = node->info;
    listed->state = state_of(scheduler, node, &status);
    describe_closures(scheduler, arena, node, listed);
    listed->booked_cpu_milli = status.booked_cpu_milli;
    listed->booked_memory_bytes = status.booked_memory_bytes;
    for (size_t i = 0; i < node->info->n_devices; i++)
        MESSAGE_ADD(arena, listed, booked_device_milli, status.booked_device_milli[i]);
    listed->attempts = (uint32_t)status.attempt_count;
    listed->drained = node->drained != NULL;
    listed->drain_reason = bytes_of(node->drained);
    listed->time_left_s =
        node->ends_at > 0 ? fmax(node->ends_at - scheduler_now(scheduler), 0) : NAN;
    listed->readings = node->readings;
    listed->n_readings = status.connected ? node->reading_count : 0;
    return listed;
}

int handle_list_nodes(struct scheduler *scheduler, struct call *call,
                      TG_UNUSED struct tg_error *err)
{
    Triga__NodeList *list = CALL_REPLY(call, NODES, nodes, node_list);
    size_t page_bytes = 0;
    TG_FOREACH (node, &scheduler->nodes.by_id) {
        if ((*node)->id <= call->request->list_nodes->after)
            continue;
        Triga__NodeList__Node *listed = node_list_describe(scheduler, *node, &call->arena);
        if (!(*node)->info->serves_everyone)
            listed->user = users_name((*node)->uid, &call->arena);
        MESSAGE_ADD(&call->arena, list, nodes, listed);
        page_bytes += message_size(listed);
        if (page_bytes >= MAX_CHUNK_BYTES) {
            list->resume_after = (*node)->id;
            break;
        }
    }
    return CALL_DONE;
}
