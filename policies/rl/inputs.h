/* inputs.h - what the network is told of a move. Times and amounts enter only as ratios, so the
 * same weights serve jobs of milliseconds on one node and jobs of weeks on a hundred. */
#pragma once

#include "policies/plan.h"
#include "policies/rl/network.h"

/* Moving averages over the jobs that have come. A zeroed one has seen none. */
struct rl_arrivals {
    uint64_t count;
    double log_length_s; /* of a job's best time */
    double recent_milli; /* their demand, which fades over that time */
    double last_at;
    TG_ARRAY(struct rl_handicap {
        uint64_t count;
        double mean; /* of ln(time on the class / best time) */
    }) by_class;
};

void rl_arrivals_add(struct rl_arrivals *arrivals, const struct policy_job *job, double now);
void rl_arrivals_fini(struct rl_arrivals *arrivals);

/* A legal move, with what is known of it. */
struct rl_candidate {
    const struct policy_job *job;
    const struct policy_move *move;
    struct plan_move planned;
    uint64_t ahead_milli; /* wanted by the jobs before it in the view */
    double rank;          /* the rule's */
};

void rl_inputs_of(const struct rl_candidate *candidate, const struct policy_view *view,
                  const struct rl_arrivals *arrivals, float inputs[RL_INPUTS]);
