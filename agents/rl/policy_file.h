/* policy_file.h - a policy on disk; docs/training.md describes the format.
 *
 * Every version that a release has written must load for ever. Loading gives back the same bits
 * that were saved, and trusts nothing in the file. */
#pragma once

#include "agents/rl/policy.h"

/* Replaces the file atomically. Fails if a parameter is not finite. */
int policy_save(const struct policy *policy, const char *path, struct tg_error *err);

/* The caller owns the result. Its spec has no threshold and no budget. */
struct policy *policy_load(const char *path, struct tg_error *err);
