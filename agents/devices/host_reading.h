/* host_reading.h - what Linux says of the whole machine's processors and main memory. Whatever it
 * does not say is NAN. */
#pragma once

#include <stdint.h>

struct host_reading {
    double utilisation; /* from 0 to 1. This and the power are means since the last reading. */
    double power_w;     /* of the processors' packages, by RAPL, which only root may read */
    double used_bytes;  /* all but what is available to new programs */
    double temperature_c;
};

enum {
    HOST_MAX_PACKAGES = 16
};

/* What the last reading saw. Zeroed, there was none. */
struct host_counters {
    double at_s;
    double busy_ticks;
    double all_ticks;
    uint64_t energy_uj[HOST_MAX_PACKAGES];
};

/* Every path is below `root`, which is "" but in tests. */
struct host_reading host_read(const char *root, struct host_counters *counters, double now_s);
