/* rl.h - the learned policy: `advantage`, with a network's corrections to its rank and gate.
 *
 * Whatever the weights, three things hold. A job that can use only one class is never kept from
 * free room. Jobs that look the same start in the order of the queue. And a job that has an idle
 * cluster to itself takes its fastest device. */
#pragma once

#include "policies/policy.h"
#include "policies/rl/network.h"

struct policy *rl_create(const union rl_weights *weights); /* Copies them. */

/* Borrowed; NULL if the policy is one of the rules. */
const union rl_weights *rl_weights_of(const struct policy *policy);
