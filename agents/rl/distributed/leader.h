/* leader.h - rank 0 of a team whose other members, its followers, work each at its own pace.
 *
 * They are actors or asynchronous learners, and may come and go. The leader never waits for one in
 * particular: it answers a delivery with the next order, and updates the weights once it has as
 * many deliveries as followers, whoever sent them. So those of equal speed are a version behind,
 * however many there are, and only a straggler's work gets too old. errand.h has the messages. */
#pragma once

#include "agents/rl/distributed/scheme.h"
#include "agents/rl/distributed/team.h"

/* Borrows the team. An advance deals with one thing that has happened, so most take no steps. */
struct learner *leader_create(const struct learner_plan *plan, const struct scheme *scheme,
                              struct team *team);

struct leader_tally {
    uint64_t discarded_steps;
    uint64_t weights_bytes; /* in one order */
    double acting_cpu_s;    /* of all followers: taking up weights, predicting and stepping */
};

struct leader_tally leader_tally(struct learner *learner);
