/* A stand-in for libnvidia-ml.so.1. Every call reads the machine that it pretends to be from the
 * JSON file named by MOCK_NVML; tests/e2e/test_gpus.py shows the keys. A missing key makes its call
 * answer "not supported", as small and old GPUs do. */
#include "agents/devices/nvml.h"

#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    SLOTS = 7,
    HANDLES_PER_CARD = 1 + SLOTS,
};

static char handles[64 * HANDLES_PER_CARD];
static json_t *machine;

static json_t *look(void)
{
    for (;;) {
        json_decref(machine);
        machine = json_load_file(getenv("MOCK_NVML"), 0, NULL);
        if (!json_is_true(json_object_get(machine, "hangs")))
            return machine;
        usleep(20 * 1000);
    }
}

static unsigned long long number(const json_t *object, const char *key)
{
    return (unsigned long long)json_integer_value(json_object_get(object, key));
}

static json_t *gpu_of(nvml_handle handle)
{
    size_t at = (size_t)((char *)handle - handles);
    json_t *card = json_array_get(json_object_get(look(), "cards"), at / HANDLES_PER_CARD);
    size_t part = at % HANDLES_PER_CARD;
    return part ? json_array_get(json_object_get(card, "slices"), part - 1) : card;
}

static int get(nvml_handle handle, const char *key, json_t **value)
{
    json_t *gpu = gpu_of(handle);
    *value = json_object_get(gpu, key);
    if (number(gpu, "error"))
        return (int)number(gpu, "error");
    return *value ? NVML_OK : NVML_NOT_SUPPORTED;
}

static int get_number(nvml_handle handle, const char *key, unsigned *out)
{
    json_t *value;
    int status = get(handle, key, &value);
    *out = (unsigned)json_integer_value(value);
    return status;
}

static int get_text(nvml_handle handle, const char *key, char *out, unsigned size)
{
    json_t *value;
    int status = get(handle, key, &value);
    if (status == NVML_OK)
        snprintf(out, size, "%s", json_string_value(value));
    return status;
}

int nvmlInit_v2(void)
{
    return (int)number(look(), "init_error");
}

int nvmlShutdown(void)
{
    return NVML_OK;
}

const char *nvmlErrorString(int status)
{
    return status == NVML_GPU_IS_LOST ? "GPU is lost" : "Driver/library version mismatch";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = (unsigned)json_array_size(json_object_get(look(), "cards"));
    return NVML_OK;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml_handle *card)
{
    *card = (nvml_handle)&handles[(size_t)index * HANDLES_PER_CARD];
    return (int)number(gpu_of(*card), "error");
}

int nvmlDeviceGetName(nvml_handle gpu, char *name, unsigned size)
{
    return get_text(gpu, "name", name, size);
}

int nvmlDeviceGetUUID(nvml_handle gpu, char *uuid, unsigned size)
{
    return get_text(gpu, "uuid", uuid, size);
}

int nvmlDeviceGetPciInfo_v3(nvml_handle gpu, struct nvml_pci *pci)
{
    *pci = (struct nvml_pci){0};
    return get_number(gpu, "bus", &pci->bus);
}

int nvmlDeviceGetMinorNumber(nvml_handle gpu, unsigned *minor)
{
    return get_number(gpu, "minor", minor);
}

int nvmlDeviceGetNumGpuCores(nvml_handle gpu, unsigned *count)
{
    return get_number(gpu, "cores", count);
}

int nvmlDeviceGetCudaComputeCapability(nvml_handle gpu, int *major, int *minor)
{
    unsigned capability;
    int status = get_number(gpu, "capability", &capability);
    *major = (int)capability / 10;
    *minor = (int)capability % 10;
    return status;
}

int nvmlDeviceGetMemoryInfo_v2(nvml_handle gpu, struct nvml_memory_v2 *memory)
{
    json_t *total;
    int status = get(gpu, "memory", &total);
    memory->total_bytes = (uint64_t)json_integer_value(total);
    memory->used_bytes = number(gpu_of(gpu), "used");
    return memory->version == NVML_MEMORY_V2 ? status : NVML_NOT_SUPPORTED;
}

int nvmlDeviceGetUtilizationRates(nvml_handle gpu, struct nvml_utilisation *utilisation)
{
    return get_number(gpu, "percent", &utilisation->gpu_percent);
}

int nvmlDeviceGetPowerUsage(nvml_handle gpu, unsigned *milliwatts)
{
    return get_number(gpu, "milliwatts", milliwatts);
}

int nvmlDeviceGetTemperature(nvml_handle gpu, int sensor, unsigned *celsius)
{
    return get_number(gpu, sensor == NVML_SENSOR_DIE ? "celsius" : "", celsius);
}

int nvmlDeviceGetTemperatureThreshold(nvml_handle gpu, int kind, unsigned *celsius)
{
    return get_number(gpu, kind == NVML_THRESHOLD_SLOWDOWN ? "slowdown" : "", celsius);
}

int nvmlDeviceGetRemappedRows(nvml_handle gpu, unsigned *corrected, unsigned *uncorrected,
                              unsigned *is_pending, unsigned *has_failed)
{
    *corrected = *uncorrected = *has_failed = 0;
    return get_number(gpu, "remap_pending", is_pending);
}

int nvmlDeviceGetComputeRunningProcesses_v2(nvml_handle gpu, unsigned *count,
                                            struct nvml_process *processes)
{
    json_t *list;
    int status = get(gpu, "processes", &list);
    if (json_array_size(list) > *count)
        return NVML_TOO_SMALL;
    *count = (unsigned)json_array_size(list);
    for (unsigned i = 0; i < *count; i++)
        processes[i] = (struct nvml_process){
            .pid = (unsigned)number(json_array_get(list, i), "pid"),
            .memory_bytes = number(json_array_get(list, i), "used"),
        };
    return status;
}

int nvmlDeviceGetMigMode(nvml_handle card, unsigned *current, unsigned *pending)
{
    json_t *slices;
    *current = *pending = 1;
    return get(card, "slices", &slices);
}

int nvmlDeviceGetMaxMigDeviceCount(nvml_handle card, unsigned *count)
{
    (void)card;
    *count = SLOTS;
    return NVML_OK;
}

int nvmlDeviceGetMigDeviceHandleByIndex(nvml_handle card, unsigned slot, nvml_handle *slice)
{
    *slice = (nvml_handle)((char *)card + 1 + slot);
    return json_is_object(gpu_of(*slice)) ? NVML_OK : NVML_NOT_FOUND;
}

int nvmlDeviceGetAttributes_v2(nvml_handle slice, struct nvml_slice_attributes *attributes)
{
    return get_number(slice, "multiprocessors", &attributes->multiprocessors);
}
