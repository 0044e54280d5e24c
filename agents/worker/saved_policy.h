/* saved_policy.h - the operands POLICY [ENV] of `eval` and `export`: a policy's file, and the
 * environment that it is to play in. */
#pragma once

#include "agents/rl/policy.h"
#include "common/options.h"

#define ENV_ARGS_HELP "for the environment (default: those it was trained with)"

/* Zero it, and let --env-args set `env.arguments`. */
struct saved_policy {
    const char *path;
    struct env_request env;
    struct policy *policy;
    const struct env_type *type;
    struct tg_arena arena;
};

void saved_policy_fini(struct saved_policy *saved);

/* Borrows the operands. */
int saved_policy_name(struct saved_policy *saved, const struct tg_syntax *syntax, int count,
                      char **operands, struct tg_error *err);

/* From a policy.triga, or from the folder that holds one. */
int saved_policy_load(struct saved_policy *saved, struct tg_error *err);

/* Opens ENV, or else the environment that the file records. Either string may be NULL. */
int saved_policy_open(struct saved_policy *saved, const char *recorded_name,
                      const char *recorded_arguments, struct tg_error *err);
