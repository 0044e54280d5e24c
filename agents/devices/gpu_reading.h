/* gpu_reading.h - what NVML says of one card or MIG slice. Whatever it declines to say is left
 * unknown: "", 0 or NAN. Every call may block for as long as the driver likes. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "agents/devices/nvml.h"

struct gpu_reading {
    char uuid[NVML_TEXT_BYTES];
    char model[NVML_TEXT_BYTES];
    char file[24]; /* its card's, in /dev */
    uint64_t memory_bytes;
    uint32_t multiprocessors;

    double utilisation; /* from 0 to 1 */
    double used_bytes;
    double foreign_bytes; /* those of them that are not known to be used by our processes */
    double power_w;
    double temperature_c;
    char fault[160]; /* why it should get no work */
};

struct gpu_reader {
    struct nvml nvml;
    bool (*is_ours)(const void *context, pid_t pid);
    const void *context;
};

struct gpu_reading gpu_read_card(const struct gpu_reader *reader, nvml_handle card);

/* A slice shares its card's temperature and faults. */
struct gpu_reading gpu_read_slice(const struct gpu_reader *reader, nvml_handle slice,
                                  const struct gpu_reading *card);

struct gpu_reading gpu_reading_unknown(void);
