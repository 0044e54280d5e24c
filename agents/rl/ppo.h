/* ppo.h - proximal policy optimisation (Schulman et al., 2017) on one CPU core, for discrete and
 * continuous actions. */
#pragma once

#include "agents/rl/learner.h"
#include "agents/rl/ppo_model.h"
#include "common/macros.h"

struct ppo {
    struct learner learner;
    struct tg_rng rng;
    struct ppo_model *model;
    struct actor *actor;
    struct rollout rollout;
};

static inline struct ppo *ppo_of(struct learner *learner)
{
    return TG_CONTAINER(learner, struct ppo, learner);
}

extern const struct learner_type ppo_learner;
