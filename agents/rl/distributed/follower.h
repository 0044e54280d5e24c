/* follower.h - an actor or an asynchronous learner, which runs errands for a leader. */
#pragma once

#include "agents/rl/distributed/scheme.h"
#include "agents/rl/distributed/team.h"

/* It keeps nothing that a replacement would miss. It always fails in the end, as with
 * TEAM_FINISHED. */
int follower_run(const struct learner_plan *plan, const struct scheme *scheme, struct team *team,
                 struct tg_error *err);
