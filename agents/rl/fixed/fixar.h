/* fixar.h - PPO with every number in fixed point, and activations that narrow to 16 bits once their
 * ranges are known, after FIXAR (Yang et al., 2021). */
#pragma once

#include "agents/rl/learner.h"

extern const struct learner_type fixar_learner;
