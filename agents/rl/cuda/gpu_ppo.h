/* gpu_ppo.h - PPO with its environments, sampling and updates all on a GPU. */
#pragma once

#include "agents/rl/learner.h"

extern const struct learner_device ppo_on_gpu;
