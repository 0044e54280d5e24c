/* settings.h - what an agent is told on its command line and in its file, or finds out. */
#pragma once

#include "agents/devices/cpu.h"
#include "agents/devices/device.h"
#include "agents/node/custody.h"
#include "agents/node/fpga_settings.h"
#include "agents/node/gpu_watch.h"
#include "agents/node/tenure.h"
#include "common/config.h"

#define SETTINGS_SYSTEM_FOLDER "/var/lib/triga-agent"

/* The strings are borrowed from the source. */
struct settings {
    const char *folder;
    const char *server; /* These two are NULL until they are stated, or seek.h has found them. */
    const char *name;
    const char *gang_address; /* may be NULL */
    struct cpu_info cpu;
    double cpu_watts;
    TG_ARRAY(char *) labels;
    device_list devices;
    struct gpu_settings gpus;
    struct fpga_settings fpga;
    struct tenure tenure;
    const char *onnx_place;
    char *onnx_library; /* as found there or elsewhere; or NULL */
    uint64_t cache_bytes;
    bool shared_folders;
    struct custody custody;
    int ready_fd; /* or -1 */
};

/* Fails with EINVAL for a mistake in the arguments. */
int settings_init(struct settings *settings, struct tg_config *source, struct tg_error *err);

/* Reads the source again, and takes what may change while the agent runs; on failure, nothing. */
int settings_reload(struct settings *settings, struct tg_config *source, struct tg_error *err);
