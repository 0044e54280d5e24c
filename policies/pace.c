#include "policies/pace.h"

#include <math.h>

static const double even_share = 0.02; /* With this much watched, history counts for half. */
static const double least_s = 0.001;

void cost_pace_add(struct cost_pace *pace, double began_at, double now, double share,
                   bool may_end_early)
{
    pace->may_end_early = may_end_early;
    if (pace->reports > 0 && share == pace->latest_share)
        return;
    if (pace->reports == 0) {
        pace->first_at = began_at;
    } else if (share < pace->latest_share) {
        pace->first_at = now;
        pace->first_share = share;
    } else if (pace->reports == 1) {
        pace->first_at = pace->latest_at;
        pace->first_share = pace->latest_share;
    }
    pace->latest_at = now;
    pace->latest_share = share;
    pace->reports += pace->reports < 2;
}

bool cost_pace_is_known(const struct cost_pace *pace)
{
    return pace->latest_at > pace->first_at && pace->latest_share > pace->first_share;
}

double cost_pace_left_s(const struct cost_pace *pace, double now, double expected_s)
{
    double watched = pace->latest_share - pace->first_share;
    double paced_s = (1 - pace->latest_share) * (pace->latest_at - pace->first_at) / watched;

    /* A task that has fallen silent past its end is taken to be as late again. */
    double left_s = fmax(fabs(paced_s - (now - pace->latest_at)), least_s);
    if (!(expected_s > 0))
        return left_s;
    if (pace->may_end_early)
        return fmin(left_s, expected_s);
    double trust = watched / (watched + even_share);
    return pow(left_s, trust) * pow(expected_s, 1 - trust);
}
