/* Events about nodes. */
#include "daemon/core/state.h"

#include <errno.h>
#include <strings.h>
#include <utlist.h>

static int check_device(const struct core_node *node, size_t index, struct tg_error *err)
{
    const struct core_device *device = &node->devices[index];
    if (!device->name || !*device->name || !device->type || !*device->type)
        return tg_fail(err, EINVAL, "a device lacks a name or a type");
    if (strcasecmp(device->type, "cpu") == 0 || strlen(device->type) >= SHAPE_TYPE_BYTES)
        return tg_fail(err, EINVAL,
                       "device %s has the type '%s'; use a word of up to %d letters other than cpu",
                       device->name, device->type, SHAPE_TYPE_BYTES - 1);
    for (size_t i = 0; i < index; i++)
        if (strcmp(node->devices[i].name, device->name) == 0)
            return tg_fail(err, EINVAL, "two devices are named %s; rename one", device->name);
    return 0;
}

static int check_node(const struct core_node *node, struct tg_error *err)
{
    if (!node->name || !*node->name || node->id == CORE_NO_NODE)
        return tg_fail(err, EINVAL, "a node lacks a name or an id");
    if (node->device_count > CORE_MAX_DEVICES)
        return tg_fail(err, EINVAL, "node %s has %zu devices; the limit is %d", node->name,
                       node->device_count, CORE_MAX_DEVICES);
    for (size_t i = 0; i < node->device_count; i++)
        if (check_device(node, i, err) < 0)
            return tg_fail_within(err, "node %s", node->name);
    return 0;
}

static void hear(struct cluster *cluster, struct node *node, double now)
{
    if (!node->lost)
        DL_DELETE(cluster->by_silence, node);
    DL_APPEND(cluster->by_silence, node);
    node->lost = false;
    node->heard_at = now;
}

int core_put_node(struct core *core, double now, const struct core_node *node, struct tg_error *err)
{
    if (check_node(node, err) < 0)
        return -1;
    bool is_new = !cluster_find(&core->cluster, node->id);
    struct node *known = cluster_put(&core->cluster, node);
    if (is_new)
        hear(&core->cluster, known, now);
    return 0;
}

bool core_remove_node(struct core *core, uint32_t node)
{
    struct node *known = cluster_find(&core->cluster, node);
    if (!known || known->bookings)
        return !known;
    nodes_mark_lost(&core->cluster, known);
    guard_drop_node(core, known);
    clearances_drop_node(core, node);
    reservation_end(&core->cluster, known);
    core_pardon_node(core, node);
    cluster_vacate(&core->cluster, known);
    return true;
}

void core_node_link(struct core *core, double now, uint32_t node, bool up)
{
    struct node *known = cluster_find(&core->cluster, node);
    if (!known)
        return;
    if (up)
        hear(&core->cluster, known, now);
    if (known->connected != up) {
        known->connected = up;
        cluster_node_changed(&core->cluster, known);
    }
}

void core_node_heard(struct core *core, double now, uint32_t node)
{
    struct node *known = cluster_find(&core->cluster, node);
    if (known && !known->lost)
        hear(&core->cluster, known, now);
}

void core_node_warm(struct core *core, uint32_t node, const char *const *keys, size_t count)
{
    struct node *known = cluster_find(&core->cluster, node);
    if (known)
        cluster_set_warm(&core->cluster, known, keys, count);
}

void core_device_health(struct core *core, uint32_t node, const char *device, bool healthy)
{
    struct node *known = cluster_find(&core->cluster, node);
    if (!known)
        return;
    TG_FOREACH (each, &known->devices) {
        struct core_device *spec = (*each)->spec;
        if (spec && spec->unhealthy == healthy && strcmp(spec->name, device) == 0) {
            spec->unhealthy = !healthy;
            cluster_node_changed(&core->cluster, known);
        }
    }
}

void core_resume(struct core *core, double now)
{
    core->serving_since = now;
}

double nodes_next_loss(const struct core *core)
{
    const struct node *node = core->cluster.by_silence;
    return node ? fmax(node->heard_at, core->serving_since) + core->config.node_timeout_s
                : INFINITY;
}

void nodes_mark_lost(struct cluster *cluster, struct node *node)
{
    if (node->lost)
        return;
    DL_DELETE(cluster->by_silence, node);
    node->lost = true;
    node->connected = false;
    cluster_node_changed(cluster, node);
}

void nodes_lose_silent(struct core *core, double now)
{
    while (core->cluster.by_silence && nodes_next_loss(core) <= now) {
        struct node *node = core->cluster.by_silence;
        nodes_mark_lost(&core->cluster, node);
        decisions_add(&core->decisions,
                      (struct core_decision){.kind = CORE_NODE_LOST, .node = node->spec.id}, NULL);
        for (const struct booking *booking = node->bookings; booking; booking = booking->next)
            attempt_supersede(core, attempts_find(&core->attempts, booking->attempt), now);
    }
}
