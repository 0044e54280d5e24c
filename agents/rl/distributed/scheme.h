/* scheme.h - how a run's work is divided between the members of a team. */
#pragma once

#include "agents/rl/learner.h"
#include "agents/rl/ppo_model.h"

enum scheme_kind {
    SCHEME_NONE,
    SCHEME_SYNCHRONOUS,  /* All are learners; see lockstep.h. */
    SCHEME_ASYNCHRONOUS, /* Rank 0 keeps the weights, and learners change them; see leader.h. */
    SCHEME_ACTORS,       /* Rank 0 learns, from the rollouts of actors; see leader.h. */
};

struct scheme {
    enum scheme_kind kind;
    uint32_t least; /* of the members that have environments */
    uint32_t most;

    /* Only for actors, and at most one of the two. */
    bool is_int8;
    uint32_t predictor_batch; /* Unless 0, rank 0 predicts for them, for this many at once. */
};

/* Refuses what the algorithm cannot do, and sizes past the limits. The plan is complete. */
int scheme_check(const struct scheme *scheme, const struct learner_type *algorithm,
                 const struct learner_plan *plan, struct tg_error *err);

/* The plan's settings, shrunk until the budget covers a rollout by each of `sharers`, and an update
 * from `rollouts` of them fills a minibatch. */
struct ppo_settings scheme_settings(const struct learner_plan *plan, uint32_t sharers,
                                    uint32_t rollouts);
