/* gpu_options.c - the settings of gpu_watch.h. */
#include "agents/node/gpu_watch.h"

#include <errno.h>

#include "agents/devices/gpu_filter.h"
#include "common/units.h"

enum {
    GPUS = GPU_FIRST_OPTION,
    TOLERANCE,
    EVERY,
    TIMEOUT,
};

const struct gpu_settings gpu_default_settings = {
    .tolerance_bytes = TG_GIB,
    .every_s = 5,
    .timeout_s = 30,
};

const struct tg_option gpu_options[] = {
    {GPUS, "gpus", "LIST", "the GPUs to offer: numbers, UUIDs, all or none (default: all)", 0},
    {TOLERANCE, "gpu-tolerance", "SIZE",
     "overlook this much GPU memory used outside the queue (default: 1G)", 0},
    {EVERY, "gpu-every", "TIME", "how often to look at the GPUs (default: 5s)", 0},
    {TIMEOUT, "gpu-timeout", "TIME", "they are unhealthy if a look takes longer (default: 30s)", 0},
    {0},
};

static int parse_interval(const char *value, double *seconds, struct tg_error *err)
{
    if (tg_parse_duration(value, seconds, err) < 0)
        return -1;
    return *seconds >= 0.01 && *seconds <= 3600 ? 0 : tg_fail(err, EINVAL, "use 10ms to 1h");
}

int gpu_take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct gpu_settings *settings = context;
    switch (id) {
    case GPUS:
        settings->allowed = value;
        return gpu_filter_check(value, err);
    case TOLERANCE:
        return tg_parse_size(value, &settings->tolerance_bytes, err);
    case EVERY:
        return parse_interval(value, &settings->every_s, err);
    default:
        return parse_interval(value, &settings->timeout_s, err);
    }
}
