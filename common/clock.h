/* clock.h - the machine's clocks, in seconds. */
#pragma once

double tg_monotonic_s(void); /* for durations */
double tg_wall_s(void);      /* since 1970; may step */
double tg_uptime_s(void);    /* since the machine booted */
double tg_cpu_s(void);       /* used by this process */
