/* distribution.h - the distributions of actions that ../distribution.h defines, in fixed point.
 * The draw of a discrete action is its number, as a plain integer. */
#pragma once

#include "agents/rl/env.h"
#include "agents/rl/fixed/number.h"
#include "common/rng.h"

/* Mean 0 and deviation 1. It is the sum of 12 uniform numbers, so it never passes 6. */
fixed fixed_normal(struct tg_rng *rng);

void fixed_sample(const struct action_space *space, const fixed *outputs, struct tg_rng *rng,
                  fixed *draw);

/* Leaves out a term that depends only on the space. Also fills `gradient` with the result's
 * derivatives by the outputs. */
fixed fixed_log_probability(const struct action_space *space, const fixed *outputs,
                            const fixed *draw, fixed *gradient);
