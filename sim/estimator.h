/* estimator.h - the cost model that the core sees during a replay. Private to the engine.
 *
 * It gives the kind of estimate that the replay asks for. Whatever the kind, it says where a job
 * cannot run at all, as a user would with model=. */
#pragma once

#include "sim/replay.h"

struct estimator {
    struct cost_model model;
    const struct replay *replay;
};

void estimator_init(struct estimator *estimator, const struct replay *replay);
