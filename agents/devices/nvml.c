#include "agents/devices/nvml.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "common/macros.h"

#define LIBRARY "libnvidia-ml.so.1"
#define SLOT(member) offsetof(struct nvml, member)

static const struct {
    size_t offset;
    const char *name;
} symbols[] = {
    {SLOT(init), "nvmlInit_v2"},
    {SLOT(shutdown), "nvmlShutdown"},
    {SLOT(describe), "nvmlErrorString"},
    {SLOT(count), "nvmlDeviceGetCount_v2"},
    {SLOT(card), "nvmlDeviceGetHandleByIndex_v2"},
    {SLOT(name), "nvmlDeviceGetName"},
    {SLOT(uuid), "nvmlDeviceGetUUID"},
    {SLOT(minor_number), "nvmlDeviceGetMinorNumber"},
    {SLOT(pci), "nvmlDeviceGetPciInfo_v3"},
    {SLOT(cores), "nvmlDeviceGetNumGpuCores"},
    {SLOT(capability), "nvmlDeviceGetCudaComputeCapability"},
    {SLOT(memory), "nvmlDeviceGetMemoryInfo"},
    {SLOT(memory_v2), "nvmlDeviceGetMemoryInfo_v2"},
    {SLOT(utilisation), "nvmlDeviceGetUtilizationRates"},
    {SLOT(power), "nvmlDeviceGetPowerUsage"},
    {SLOT(temperature), "nvmlDeviceGetTemperature"},
    /* The calls named _v3 fill the same struct, but only newer drivers have them. */
    {SLOT(compute_processes), "nvmlDeviceGetComputeRunningProcesses_v2"},
    {SLOT(graphics_processes), "nvmlDeviceGetGraphicsRunningProcesses_v2"},
    {SLOT(threshold), "nvmlDeviceGetTemperatureThreshold"},
    {SLOT(compute_mode), "nvmlDeviceGetComputeMode"},
    {SLOT(pages_pending), "nvmlDeviceGetRetiredPagesPendingStatus"},
    {SLOT(remapped_rows), "nvmlDeviceGetRemappedRows"},
    {SLOT(mig_mode), "nvmlDeviceGetMigMode"},
    {SLOT(slot_count), "nvmlDeviceGetMaxMigDeviceCount"},
    {SLOT(slice), "nvmlDeviceGetMigDeviceHandleByIndex"},
    {SLOT(slice_attributes), "nvmlDeviceGetAttributes_v2"},
};

int nvml_load(struct nvml *nvml, struct tg_error *err)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return tg_fail(err, ENOENT, "cannot load NVML, which comes with NVIDIA's driver: %s",
                       dlerror());
    struct nvml found;
    for (size_t i = 0; i < TG_COUNT(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function && symbols[i].offset <= SLOT(card)) {
            dlclose(library);
            return tg_fail(err, ENOSYS, LIBRARY " lacks %s; upgrade the driver", symbols[i].name);
        }
        memcpy((char *)&found + symbols[i].offset, &function, sizeof function);
    }
    *nvml = found;
    return 0;
}
