/* nvml.h - the little of NVIDIA's management library that triga uses, loaded at run time so that
 * neither the build nor a node without GPUs needs it. Layouts and numbers are the library's ABI. */
#pragma once

#include <stdint.h>

#include "common/error.h"

typedef struct nvml_device *nvml_handle;

enum {
    NVML_OK = 0,
    NVML_NOT_SUPPORTED = 3,
    NVML_NO_PERMISSION = 4,
    NVML_NOT_FOUND = 6,
    NVML_TOO_SMALL = 7,
    NVML_NO_POWER = 8,
    NVML_GPU_IS_LOST = 15,
    NVML_RESET_REQUIRED = 16,
};

enum {
    NVML_TEXT_BYTES = 96, /* of a name or a UUID */
    NVML_SENSOR_DIE = 0,
    NVML_THRESHOLD_SLOWDOWN = 1,
    NVML_COMPUTE_PROHIBITED = 2,
};

#define NVML_UNKNOWN_BYTES UINT64_MAX

struct nvml_pci {
    char short_address[16];
    unsigned domain;
    unsigned bus;
    unsigned device;
    unsigned id;
    unsigned subsystem_id;
    char address[32];
};

struct nvml_memory {
    uint64_t total_bytes;
    uint64_t free_bytes;
    uint64_t used_bytes; /* with what the driver reserves */
};

struct nvml_memory_v2 {
    unsigned version;
    uint64_t total_bytes;
    uint64_t reserved_bytes;
    uint64_t free_bytes;
    uint64_t used_bytes;
};
#define NVML_MEMORY_V2 ((unsigned)sizeof(struct nvml_memory_v2) | 2U << 24)

struct nvml_utilisation {
    unsigned gpu_percent;
    unsigned memory_percent;
};

struct nvml_process {
    unsigned pid;
    uint64_t memory_bytes; /* may be NVML_UNKNOWN_BYTES */
    unsigned gpu_instance;
    unsigned compute_instance;
};

struct nvml_slice_attributes {
    unsigned multiprocessors;
    unsigned other_counts[7];
    uint64_t memory_mib;
};

/* All but `describe` return a status. Only the first five are sure to be there, since each driver
 * has added some: use NVML_CALL(). */
struct nvml {
    int (*init)(void);
    int (*shutdown)(void);
    const char *(*describe)(int status);
    int (*count)(unsigned *count);
    int (*card)(unsigned index, nvml_handle *card);

    int (*name)(nvml_handle, char *name, unsigned size);
    int (*uuid)(nvml_handle, char *uuid, unsigned size);
    int (*pci)(nvml_handle, struct nvml_pci *pci);
    int (*minor_number)(nvml_handle, unsigned *number); /* the N of /dev/nvidiaN */
    int (*cores)(nvml_handle, unsigned *count);
    int (*capability)(nvml_handle, int *major, int *minor);

    int (*memory)(nvml_handle, struct nvml_memory *memory);
    int (*memory_v2)(nvml_handle, struct nvml_memory_v2 *memory);
    int (*utilisation)(nvml_handle, struct nvml_utilisation *utilisation);
    int (*power)(nvml_handle, unsigned *milliwatts);
    int (*temperature)(nvml_handle, int sensor, unsigned *celsius);
    int (*compute_processes)(nvml_handle, unsigned *count, struct nvml_process *processes);
    int (*graphics_processes)(nvml_handle, unsigned *count, struct nvml_process *processes);

    int (*threshold)(nvml_handle, int kind, unsigned *celsius);
    int (*compute_mode)(nvml_handle, int *mode);
    int (*pages_pending)(nvml_handle, int *is_pending);
    int (*remapped_rows)(nvml_handle, unsigned *corrected, unsigned *uncorrected,
                         unsigned *is_pending, unsigned *has_failed);

    int (*mig_mode)(nvml_handle, unsigned *current, unsigned *pending);
    int (*slot_count)(nvml_handle, unsigned *count);
    int (*slice)(nvml_handle, unsigned slot, nvml_handle *slice);
    int (*slice_attributes)(nvml_handle, struct nvml_slice_attributes *attributes);
};

#define NVML_CALL(nvml, call, ...) ((nvml)->call ? (nvml)->call(__VA_ARGS__) : NVML_NOT_SUPPORTED)

/* Fails with ENOENT if the library cannot be loaded. It is never unloaded. */
int nvml_load(struct nvml *nvml, struct tg_error *err);
