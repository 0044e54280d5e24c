/* rules.h - the hand-written policies. Programs get them by name, from policy_create(). */
#pragma once

#include "policies/policy.h"

/* Strict order of arrival, on the first class that has room. */
struct policy *fifo_create(void);

/* Short jobs first, each where it has an advantage; a job waits for a faster device when the plan
 * says that it would end sooner there. */
struct policy *advantage_create(void);

/* The two scores of `advantage`, for policies that build on it. It starts the move of highest rank
 * among the legal ones whose gate is positive. `other_s` is the plan's. */
double advantage_rank(const struct policy_job *job, const struct policy_move *move);
double advantage_gate(const struct policy_move *move, double other_s);
