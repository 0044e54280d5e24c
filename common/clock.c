#include "common/clock.h"

#include <time.h>

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double tg_monotonic_s(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double tg_wall_s(void)
{
    return read_clock(CLOCK_REALTIME);
}

double tg_uptime_s(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

double tg_cpu_s(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}
