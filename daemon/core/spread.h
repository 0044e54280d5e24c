/* spread.h - one job over many slots: how long its ranges are, and second runs of the last ones.
 *
 * Once a repeatable job has no task waiting, room that nobody wants may start a copy: an attempt
 * with some of a late attempt's tasks, from the back. The tasks still belong to the late attempt,
 * and one moves to the copy only as its result arrives. So the first result counts, once, and
 * nothing about a race need be stored: after a restart a copy's results are merely ignored. */
#pragma once

#include "daemon/core/attempt.h"
#include "daemon/core/outlook.h"

/* Zeroed, it watches nothing. */
struct stragglers {
    TG_ARRAY(uint64_t) watched; /* the attempts of repeatable jobs; some may have closed */
    double next_look_at;
};

/* How many of `tasks` the job's next attempt should get on this choice. */
uint32_t spread_range_length(const struct job *job, const struct cost_estimate *estimates,
                             size_t choice, uint32_t tasks);

/* Call this for every attempt that opens. */
void spread_watch(struct core *core, const struct attempt *attempt);

/* Call this before a result is judged. If it wins a race, the task is then the attempt's. */
void spread_note_result(struct core *core, struct attempt *attempt,
                        const struct core_result *result, double now);

/* After a pass: starts and stops copies, and lowers core->wake_at. */
void spread_tend(struct core *core, double now);
