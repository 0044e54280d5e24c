/* settings.h - what an agent is told on its command line, or finds out for itself. */
#pragma once

#include "agents/devices/cpu.h"
#include "agents/devices/device.h"

/* The strings are borrowed from the arguments. */
struct settings {
    const char *server;
    const char *folder;
    const char *name;
    struct cpu_info cpu;
    TG_ARRAY(char *) labels;
    device_list devices;
    uint64_t cache_bytes;
    bool shared_folders;
    int ready_fd; /* or -1 */
};

/* Fails with EINVAL for a mistake in the arguments. */
int settings_init(struct settings *settings, int argc, char **argv, struct tg_error *err);
