/* learner.h - the boosted cost model, fitting its own trees. It needs XGBoost.
 *
 * An example is what the trees could see of an attempt when it started, and how long it then took.
 * New trees are fitted on the older examples, and judged on the latest against history and against
 * the trees that serve, which have not seen those either. The best of the three serves on.
 *
 * The functions here take only a model from one of these two constructors. */
#pragma once

#include "policies/cost/trees.h"

/* It refits inside observe() whenever enough is new, so the same events give the same answers. */
struct cost_model *learner_create(void);

/* It refits only when told to. It takes over `serving`, which may be NULL. */
struct cost_model *learner_create_idle(struct trees *serving);

enum learner_winner {
    LEARNER_NOBODY, /* there were too few new examples to judge on */
    LEARNER_HISTORY,
    LEARNER_OLD_TREES,
    LEARNER_NEW_TREES,
    LEARNER_WINNERS,
};

struct learner_verdict {
    enum learner_winner winner;
    size_t judged;
    double losses[LEARNER_WINNERS]; /* NAN for one that did not take part */
};

/* On failure, what served goes on. */
int learner_refit(struct cost_model *model, struct learner_verdict *verdict, struct tg_error *err);

const struct trees *learner_trees(const struct cost_model *model); /* NULL if none serve */
