/* learners.h - the hyperdimensional learners: Q-learning, and a policy gradient. */
#pragma once

#include "agents/rl/learner.h"

extern const struct learner_type hdql_learner;
extern const struct learner_type hdpg_learner;
