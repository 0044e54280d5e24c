/* lineup.h - the head of the queue in the order in which it is expected to start, and when.
 *
 * It applies the rules of a pass to one job after another: holds, the guard, priority, fair share
 * and the policy's order. Each job adds its estimate to its user's usage, so users take turns. */
#pragma once

#include "daemon/core/state.h"
#include "policies/plan.h"

struct lineup {
    TG_ARRAY(struct job *) jobs; /* up to CORE_LINEUP_JOBS */
    struct view view;            /* of those that have moves */
    struct plan plan;
};

/* It changes nothing that the core will decide. */
void lineup_make(struct lineup *lineup, struct core *core, double now);
void lineup_fini(struct lineup *lineup);
