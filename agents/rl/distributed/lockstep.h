/* lockstep.h - keeps synchronous learners in step, whatever their algorithm.
 *
 * Every member has a learner of the same plan, and their collectives only work if all advance
 * together. So rank 0 announces each thing that it does to its learner, and the others do the same
 * to theirs. Its checkpoint carries theirs, so that they all resume from the same moment. */
#pragma once

#include "agents/rl/distributed/team.h"
#include "agents/rl/learner.h"

/* For rank 0. The first comes before each advance, and the second beside each checkpoint. */
void lockstep_announce_advance(struct team *team);
void lockstep_checkpoint(struct team *team, struct checkpoint *checkpoint);

/* For the others. It always fails in the end, as with TEAM_FINISHED. */
int lockstep_follow(struct team *team, struct learner *learner, struct tg_error *err);
