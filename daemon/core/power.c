/* Readings of devices' power. They are not stored, so after a restart it is measured again. */
#include "daemon/core/state.h"

static const double newest_weight = 0.05;

/* Every request's targets are renewed when a class's power has moved by this share. */
static const double telling_change = 0.1;

static void measure_pool(struct cluster *cluster, struct pool *pool, double watts)
{
    pool->measured_watts +=
        (pool->measured_watts > 0 ? newest_weight : 1) * (watts - pool->measured_watts);
    if (fabs(pool->measured_watts - pool->watts) > telling_change * pool->watts) {
        pool->watts = pool->measured_watts;
        cluster->layout_version++;
    }
}

static void take_reading(struct core *core, const struct node *node, const struct device *device,
                         double watts)
{
    measure_pool(&core->cluster, device->pool, watts);
    for (const struct booking *booking = node->bookings; booking; booking = booking->next) {
        if (!share_has(booking->share, device))
            continue;

        /* Those who share a device share all that it draws. */
        struct attempt *attempt = attempts_find(&core->attempts, booking->attempt);
        attempt->power_sum_w += watts * SHAPE_WHOLE / device->booked_milli;
        attempt->power_readings++;
    }
}

void core_device_power(struct core *core, uint32_t node, const char *device, double watts)
{
    const struct node *known = cluster_find(&core->cluster, node);
    if (!known || !(watts > 0) || !isfinite(watts))
        return;
    TG_FOREACH (each, &known->devices)
        if ((*each)->spec && (*each)->booked_milli > 0 && strcmp((*each)->name, device) == 0)
            take_reading(core, known, *each, watts);
}
