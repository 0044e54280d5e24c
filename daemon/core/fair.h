/* fair.h - fair share: whose turn it is.
 *
 * A user's usage is their decayed use of the resource that they use most, as a part of what the
 * cluster has, over their weight (dominant resource fairness; Ghodsi et al., 2011). The policy is
 * shown the jobs of those with the least usage who can start one, and of everybody within a
 * tolerance of them. If it starts none, the next users get their turn too. So fair share orders
 * work, and leaves room idle only to gather enough for a job that would otherwise be overtaken. */
#pragma once

#include "daemon/core/state.h"

/* Within one pass. Zeroed, no turn has been given. */
struct turns {
    uint32_t declined;
    double declined_up_to; /* a usage */
    uint32_t holds_tried;
    double tried_up_to;
};

/* The most usage that a user may have for their jobs to be shown; INFINITY once that bars nobody.
 * It brings each waiting user's `usage` up to date, and may make a hold. */
double fair_next_turn(struct core *core, struct turns *turns, double now);
void fair_decline_turn(struct turns *turns, double ceiling);

/* Whether there is anything to share: it is switched on, and two users may be waiting. */
bool fair_applies(const struct core *core);

/* Sets the `usage` of each user who has a lane. */
void fair_measure(struct core *core, double now);

/* How much `usage` a user would gain by holding this for so long. */
double fair_cost(const struct core *core, const struct account *user, const struct claim *claim,
                 double seconds);

/* The greatest usage that counts as level with `least`. */
double fair_ceiling(const struct core *core, double least);

/* The guard asks whether a job's user is ahead of another who waits for the same pool. The first
 * call takes stock, and the second answers as of then. */
void fair_survey_pools(struct core *core, double now);
bool fair_is_ahead(const struct core *core, const struct job *job);

/* For users to read: 1 for one who has held all of some resource for ever. */
double fair_share_used(const struct core *core, struct account *user, double now);

/* Those who wait for a pool that the job could use, and whose turn comes before its user's. */
size_t fair_users_ahead(struct core *core, const struct job *job, double now);
