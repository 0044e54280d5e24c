/* change_node.c - draining, resuming, reserving and removing a node. Repeats are harmless. */
#include "daemon/server/handlers/handlers.h"

#include <errno.h>
#include <math.h>

#include "common/log.h"
#include "daemon/server/access/users.h"
#include "daemon/server/departures.h"

enum {
    MAX_REASON_BYTES = 256
};

static int drain(struct scheduler *scheduler, struct call *call, struct node *node,
                 struct tg_error *err)
{
    ProtobufCBinaryData reason = call->request->change_node->reason;
    if (reason.len > MAX_REASON_BYTES || bytes_hold_nul(reason))
        return tg_fail(err, EINVAL, "--reason: use at most %d bytes of text", MAX_REASON_BYTES);
    tg_log_info("%s drains node %s%s%s", users_name(call->uid, &call->arena), node->name,
                reason.len ? ": " : "", bytes_text(reason));
    node_set_drained(node, scheduler->core, scheduler_now(scheduler), bytes_text(reason));
    store_drain_node(scheduler->db, node->id, node->drained);
    return 0;
}

static int resume(struct scheduler *scheduler, struct call *call, struct node *node)
{
    tg_log_info("%s resumes node %s", users_name(call->uid, &call->arena), node->name);
    node_set_drained(node, scheduler->core, scheduler_now(scheduler), NULL);
    store_drain_node(scheduler->db, node->id, NULL);
    core_pardon_node(scheduler->core, node->id);
    return 0;
}

static int reserve(struct scheduler *scheduler, struct call *call, const struct node *node,
                   struct tg_error *err)
{
    const Triga__ChangeNode *change = call->request->change_node;
    if (!isfinite(change->reserved_s) || change->reserved_s <= 0)
        return tg_fail(err, EINVAL, "--until: give a time in the future");
    if (change->for_group && !sharing_find_group(&scheduler->sharing, change->reserved_for))
        return tg_fail(err, EINVAL, "there is no group named %s; trigad's --group makes one",
                       change->reserved_for);
    if (users_check_name(change->reserved_for, err) < 0)
        return -1;
    if (!change->for_group && !users_include(scheduler->db, change->reserved_for))
        return tg_fail(err, EINVAL,
                       "there is no user named %s; name an account of the daemon's host, or "
                       "somebody whom 'triga invite --user' has named",
                       change->reserved_for);
    tg_log_info("%s reserves node %s for %s", users_name(call->uid, &call->arena), node->name,
                change->reserved_for);
    sharing_reserve(scheduler,
                    &(struct store_reservation){node->id, change->reserved_for, change->for_group,
                                                scheduler_now(scheduler) + change->reserved_s});
    return 0;
}

static int remove_node(struct scheduler *scheduler, struct call *call, struct node *node,
                       struct tg_error *err)
{
    if (node->connection && call->reply.node_changed->attempts > 0)
        return tg_fail(err, EEXIST,
                       "node %s is running jobs; 'triga drain %s', then wait for them or cancel "
                       "them",
                       node->name, node->name);
    departures_remove(
        scheduler, node,
        tg_arena_format(&call->arena, "%s asked for that", users_name(call->uid, &call->arena)));
    call->reply.node_changed->removed = true;
    return 0;
}

static int change_present(struct scheduler *scheduler, struct call *call, struct node *node,
                          struct tg_error *err)
{
    struct core_node_status status;
    core_node_status(scheduler->core, node->id, &status);
    call->reply.node_changed->attempts = (uint32_t)status.attempt_count;
    scheduler->pass_due = true;
    switch (call->request->change_node->action) {
    case TRIGA__CHANGE_NODE__ACTION__DRAIN:
        return drain(scheduler, call, node, err);
    case TRIGA__CHANGE_NODE__ACTION__RESUME:
        return resume(scheduler, call, node);
    case TRIGA__CHANGE_NODE__ACTION__RESERVE:
        return reserve(scheduler, call, node, err);
    case TRIGA__CHANGE_NODE__ACTION__END_RESERVATION:
        sharing_end_reservation(scheduler, node->id);
        return 0;
    case TRIGA__CHANGE_NODE__ACTION__REMOVE:
        if (node->connection == call->connection)
            return tg_fail(err, EINVAL, "a node cannot remove itself on its control connection");
        return remove_node(scheduler, call, node, err);
    default:
        return tg_fail(err, EINVAL, "the daemon does not know this change to a node; upgrade it");
    }
}

static int change_removed(struct scheduler *scheduler, struct call *call,
                          const struct store_node *row, struct tg_error *err)
{
    Triga__ChangeNode__Action action = call->request->change_node->action;
    if (action == TRIGA__CHANGE_NODE__ACTION__DRAIN ||
        action == TRIGA__CHANGE_NODE__ACTION__RESERVE)
        return tg_fail(err, ENOENT, "node %s was removed", row->name);
    if (action == TRIGA__CHANGE_NODE__ACTION__RESUME)
        store_readmit_node(scheduler->db, row->id);
    call->reply.node_changed->removed = true;
    return 0;
}

int handle_change_node(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const char *name = call->request->change_node->node;
    struct store_node row;
    if (!store_find_node(scheduler->db, name, &row, &call->arena))
        return tg_fail(err, ENOENT, "there is no node named %s; 'triga nodes' lists them", name);
    if (!call_may_act_for(call, row.uid))
        return tg_fail(err, EACCES, "node %s belongs to %s; ask them or an administrator", name,
                       users_name(row.uid, &call->arena));

    CALL_REPLY(call, NODE_CHANGED, node_changed, node_changed);
    struct node *node = node_by_id(&scheduler->nodes, row.id);
    int status = node ? change_present(scheduler, call, node, err)
                      : change_removed(scheduler, call, &row, err);
    return status < 0 ? -1 : CALL_DONE;
}
