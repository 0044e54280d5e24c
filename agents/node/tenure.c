#include "agents/node/tenure.h"

#include <math.h>

#include "common/clock.h"
#include "common/units.h"

enum {
    LIFETIME = TENURE_FIRST_OPTION,
    IDLE_LIMIT,
};

static const double no_time_left_s = 1e-3; /* To the daemon, 0 is for ever. */

const struct tg_option tenure_options[] = {
    {LIFETIME, "lifetime", "TIME", "take only work that should end within this long of starting",
     0},
    {IDLE_LIMIT, "idle-limit", "TIME", "leave the cluster and exit after this long without work",
     0},
    {0},
};

int tenure_take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct tenure *tenure = context;
    return tg_parse_period(value, id == LIFETIME ? &tenure->lifetime_s : &tenure->idle_limit_s,
                           err);
}

void tenure_begin(struct tenure *tenure)
{
    tenure->began_s = tenure->needed_s = tg_monotonic_s();
}

void tenure_describe(const struct tenure *tenure, Triga__NodeInfo *info)
{
    info->idle_limit_s = tenure->idle_limit_s;
    info->whole_life_s = tenure->lifetime_s;
    if (tenure->lifetime_s > 0)
        info->lifetime_s =
            fmax(tenure->began_s + tenure->lifetime_s - tg_monotonic_s(), no_time_left_s);
}

bool tenure_is_over(struct tenure *tenure, bool is_needed)
{
    if (is_needed)
        tenure->needed_s = tg_monotonic_s();
    return !is_needed && tenure->idle_limit_s > 0 &&
           tg_monotonic_s() - tenure->needed_s > tenure->idle_limit_s;
}
