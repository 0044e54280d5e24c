/* pace.h - the time left to a task that says how much of its work is done.
 *
 * The pace is measured from the task's first word on, so that the time that it took to load does
 * not count as slow work. A zeroed pace has heard nothing. */
#pragma once

#include <stdbool.h>

struct cost_pace {
    double first_at;
    double first_share;
    double latest_at;
    double latest_share;
    unsigned reports;
    bool may_end_early; /* The whole is only a budget. */
};

/* `began_at` is when its share was 0, or `now` if that is unknown. A share that falls starts the
 * measuring afresh, as a new stage of the work. */
void cost_pace_add(struct cost_pace *pace, double began_at, double now, double share,
                   bool may_end_early);

bool cost_pace_is_known(const struct cost_pace *pace);

/* The pace must be known. `expected_s` is the time left by history, or NAN without any. It counts
 * for less the more of the work has been watched. */
double cost_pace_left_s(const struct cost_pace *pace, double now, double expected_s);
