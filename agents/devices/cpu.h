/* cpu.h - the processors and memory that this process may use, as hwloc finds them. */
#pragma once

#include <stdint.h>

#include "common/error.h"

struct cpu_info {
    char model[96];
    uint32_t count; /* hardware threads, within the process's affinity and its cpuset */
    uint64_t memory_bytes;
};

int cpu_discover(struct cpu_info *info, struct tg_error *err);
