/* synchronous_ppo.h - PPO on several learners that take every step together.
 *
 * Each has its own environments, and takes its minibatches from its own rollout. They all apply the
 * mean of their gradients, and so keep the same weights. */
#pragma once

#include "agents/rl/distributed/team.h"
#include "agents/rl/learner.h"
#include "agents/rl/ppo_model.h"

struct learner *synchronous_ppo_create(const struct learner_plan *plan, struct tg_error *err);

/* As ppo_model_differentiate() on all the members' minibatches as one. They have the same size. */
int ppo_differentiate_together(struct team *team, struct ppo_model *model,
                               const struct minibatch *own, struct tg_error *err);
