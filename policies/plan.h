/* plan.h - a rough schedule of the jobs in a view, for judging whether to wait.
 *
 * The jobs are taken in the view's order, and each is booked on the class where it would end first,
 * given when running and already planned work gives capacity back. A class is one sum of capacity:
 * the plan knows nothing of nodes. A zeroed plan is empty; reuse it to keep its memory. */
#pragma once

#include "common/array.h"
#include "policies/policy.h"

/* Seconds from now, were the job to take this move in its turn. INFINITY if unforeseeable. */
struct plan_move {
    double start_s; /* of its first task */
    double end_s;   /* of its last */
    double other_s; /* the least end_s of its other moves */
};

struct plan_step {
    double at_s;
    uint64_t milli;
};

/* When a class's capacity becomes free, latest first. */
struct plan_profile {
    TG_ARRAY(struct plan_step) steps;
    uint64_t wanted_milli; /* by the whole view; later releases cannot matter */
};

struct plan {
    TG_ARRAY(struct plan_move) moves; /* one for each of the view's */
    TG_ARRAY(struct plan_profile) profiles;
};

/* False if no job has a choice, so that there is nothing to wait for. */
static inline bool plan_matters(const struct policy_view *view)
{
    return view->move_count > view->job_count;
}

void plan_make(struct plan *plan, const struct policy_view *view);
void plan_fini(struct plan *plan);
