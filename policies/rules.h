/* rules.h - the hand-written policies. Programs get them by name, from policy_create(). */
#pragma once

#include "policies/policy.h"

/* Strict order of arrival, on the first class that has room. */
struct policy *fifo_create(void);

/* Order of arrival, on the fastest class that has room. The oldest job that has none gets a
 * reservation, and later ones may pass it if they are not expected to delay it. */
struct policy *easy_create(void);

/* The shortest job that fits, or the one of least area, on the fastest class that has room. */
struct policy *spf_create(void);
struct policy *saf_create(void);

/* Earliest finish time: by area, and only where the plan says that the job would end first. */
struct policy *eft_create(void);

/* Short jobs first, each where it has an advantage; a job waits for a faster device when the plan
 * says that it would end sooner there. */
struct policy *advantage_create(void);

/* The two scores of `advantage`, for policies that build on it. It starts the move of highest rank
 * among the legal ones whose gate is positive. `other_s` is the plan's. */
double advantage_rank(const struct policy_job *job, const struct policy_move *move);
double advantage_gate(const struct policy_move *move, double other_s);

/* The job's legal move of least time, or NULL. */
const struct policy_move *rule_fastest_move(const struct policy_job *job);

/* The `destroy` of a policy that keeps nothing. */
void rule_free(struct policy *policy);
