/* rival.h - a policy that can be made afresh for each episode. Its file, which may be a pipe, is
 * read only once. */
#pragma once

#include "policies/rl/rl.h"

struct rival {
    const char *name; /* of the policy, not its file */
    bool has_weights;
    union rl_weights weights;
};

/* Takes what policy_create() takes. */
int rival_load(struct rival *rival, const char *name_or_path, struct tg_error *err);

struct policy *rival_create_policy(const struct rival *rival);
