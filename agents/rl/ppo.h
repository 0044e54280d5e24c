/* ppo.h - proximal policy optimisation (Schulman et al., 2017) on one CPU core, for discrete and
 * continuous actions. */
#pragma once

#include "agents/rl/learner.h"

extern const struct learner_type ppo_learner;
