#include "agents/worker/option_values.h"

#include <errno.h>

#include "common/units.h"

int parse_count(const char *text, int64_t low, int64_t high, uint64_t *count, struct tg_error *err)
{
    int64_t number;
    if (tg_parse_integer(text, low, high, &number, err) < 0)
        return -1;
    *count = (uint64_t)number;
    return 0;
}

int parse_small_count(const char *text, uint32_t low, uint32_t high, uint32_t *count,
                      struct tg_error *err)
{
    uint64_t number;
    if (parse_count(text, low, high, &number, err) < 0)
        return -1;
    *count = (uint32_t)number;
    return 0;
}

int parse_interval(const char *text, double *seconds, struct tg_error *err)
{
    if (tg_parse_duration(text, seconds, err) < 0)
        return -1;
    return *seconds > 0 ? 0 : tg_fail(err, EINVAL, "it must be above zero");
}
