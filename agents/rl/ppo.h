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
    struct team *team; /* NULL if it learns alone */
};

static inline struct ppo *ppo_of(struct learner *learner)
{
    return TG_CONTAINER(learner, struct ppo, learner);
}

extern const struct learner_type ppo_learner;

/* For the learners that are built on this one. */
struct ppo *ppo_create(const struct env_type *env, const struct ppo_settings *settings,
                       uint64_t seed, struct tg_error *err);
void ppo_checkpoint(struct learner *learner, struct checkpoint *checkpoint);
void ppo_destroy(struct learner *learner);
