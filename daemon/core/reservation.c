/* Nodes that are reserved for a user or a group. */
#include "daemon/core/state.h"

void reservation_end(struct cluster *cluster, struct node *node)
{
    if (!node->reserved_for)
        return;
    size_t index = 0;
    while (cluster->reserved.items[index] != node)
        index++;
    TG_REMOVE(&cluster->reserved, index);
    node->reserved_for = NULL;
    cluster_node_changed(cluster, node);
}

void core_reserve_node(struct core *core, uint32_t node, const struct core_reservation *reservation)
{
    struct node *known = cluster_find(&core->cluster, node);
    if (!known)
        return;
    reservation_end(&core->cluster, known);
    if (!reservation)
        return;
    known->reserved_for = reservation->group ? accounts_group(&core->accounts, reservation->group)
                                             : accounts_user(&core->accounts, reservation->user);
    known->reserved_until = reservation->until;
    TG_PUSH(&core->cluster.reserved, known);
    cluster_node_changed(&core->cluster, known);
}

void reservations_expire(struct core *core, double now)
{
    for (size_t i = core->cluster.reserved.count; i-- > 0;) {
        struct node *node = core->cluster.reserved.items[i];
        if (node->reserved_until <= now)
            reservation_end(&core->cluster, node);
        else
            core->wake_at = fmin(core->wake_at, node->reserved_until);
    }
}
