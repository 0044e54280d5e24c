#include "agents/devices/cpu.h"

#include <stdio.h>

hwloc_bitmap_t cpu_usable(hwloc_topology_t topology)
{
    hwloc_bitmap_t usable = hwloc_bitmap_alloc();
    if (!usable)
        abort();
    if (hwloc_get_cpubind(topology, usable, HWLOC_CPUBIND_PROCESS) < 0)
        hwloc_bitmap_fill(usable);
    hwloc_bitmap_and(usable, usable, hwloc_topology_get_allowed_cpuset(topology));
    return usable;
}

static uint32_t count_usable(hwloc_topology_t topology)
{
    hwloc_bitmap_t usable = cpu_usable(topology);
    int count = hwloc_bitmap_weight(usable);
    hwloc_bitmap_free(usable);
    return count > 0 ? (uint32_t)count : 1;
}

/* Arm kernels often name no model. */
static const char *find_model(hwloc_topology_t topology)
{
    hwloc_obj_t machine = hwloc_get_root_obj(topology);
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char *model = hwloc_obj_get_info_by_name(package ? package : machine, "CPUModel");
    if (!model)
        model = hwloc_obj_get_info_by_name(machine, "Architecture");
    return model ? model : "unknown";
}

int cpu_discover(struct cpu_info *info, struct tg_error *err)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) < 0)
        return tg_fail_errno(err, "cannot look at this machine's processors");
    int status = hwloc_topology_load(topology);
    if (status < 0) {
        tg_error_set_errno(err, "cannot look at this machine's processors");
    } else {
        snprintf(info->model, sizeof info->model, "%s", find_model(topology));
        info->count = count_usable(topology);
        info->memory_bytes = hwloc_get_root_obj(topology)->total_memory;
    }
    hwloc_topology_destroy(topology);
    return status;
}
