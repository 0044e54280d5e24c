#include "daemon/core/closure.h"

#include "common/macros.h"

double closure_by_reservation(const struct cluster *cluster, struct search search)
{
    search.horizon = HORIZON_EMPTY;
    search.hold_count = 0;
    search.ignores_reservations = true;
    double until = INFINITY;
    TG_FOREACH (node, &cluster->reserved)
        if (!node_admits(*node, search.demand->user) &&
            (search.demand->cast || place_parts_on(&search, *node) > 0))
            until = fmin(until, (*node)->reserved_until);
    return isfinite(until) && place_exists(cluster, &search) ? until : INFINITY;
}

static bool has_healthy_devices(const struct node *node, const struct demand *demand)
{
    uint32_t healthy = 0;
    TG_FOREACH (device, &node->devices)
        healthy +=
            (*device)->pool == demand->pool && (*device)->spec && !(*device)->spec->unhealthy;
    return demand->pool->is_cpu || healthy >= TG_MAX(demand->part.devices, 1U);
}

/* It looks at one node at a time, so it cannot tell for a job that needs several. */
double closure_by_quarantine(const struct cluster *cluster, struct search search)
{
    const struct demand *demand = search.demand;
    search.horizon = HORIZON_KNOWN;
    search.hold_count = 0;
    double until = INFINITY;
    TG_FOREACH (site, &cluster->quarantined) {
        const struct node *node = site->node;
        if (node->connected && !node->spec.draining && node_admits(node, demand->user) &&
            (!site->device || site->device->pool == demand->pool) &&
            has_healthy_devices(node, demand) && place_parts_on(&search, node) > 0)
            until = fmin(until, site->device ? site->device->suspect.until : node->suspect.until);
    }
    return demand->parts == 1 && !demand->cast ? until : INFINITY;
}
