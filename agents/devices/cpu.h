/* cpu.h - the processors and memory that this process may use, as hwloc finds them. */
#pragma once

#include <hwloc.h>
#include <stdint.h>

#include "common/error.h"

struct cpu_info {
    char model[96];
    uint32_t count; /* of usable hardware threads */
    uint64_t memory_bytes;
};

int cpu_discover(struct cpu_info *info, struct tg_error *err);

/* Those within the process's affinity and its cpuset, for the caller to free. */
hwloc_bitmap_t cpu_usable(hwloc_topology_t topology);
