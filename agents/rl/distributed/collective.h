/* collective.h - what all the members of a team do at once. Each makes the same calls, in the same
 * order and with the same sizes, once rank 0 has gathered them all.
 *
 * Rank 0 combines the members' values in the order of their ranks, and sends back the result. So
 * every member gets the same bits, whatever the timing and whatever its processor. */
#pragma once

#include "agents/rl/distributed/team.h"

/* Folds one member's `count` elements into the total. */
typedef void collective_fold(void *total, const void *part, size_t count);

collective_fold collective_add_floats;
collective_fold collective_add_doubles;

/* All-reduce: replaces every member's values by the fold of them all. */
int collective_reduce(struct team *team, void *values, size_t count, size_t element_bytes,
                      collective_fold *fold, struct tg_error *err);

int collective_average(struct team *team, float *values, size_t count, struct tg_error *err);

/* Replaces every member's bytes by rank 0's. */
int collective_broadcast(struct team *team, void *data, size_t size, struct tg_error *err);
