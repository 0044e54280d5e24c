/* foreign.h - what the two kinds of users' environments share: C plug-ins, and Gymnasium's. */
#pragma once

#include "agents/rl/env.h"

enum {
    FOREIGN_DEFAULT_STEPS = 1000000
};

/* `name` is where to find it, which for a staged file is not request->name. */
const struct env_type *plugin_open(const char *name, const struct env_request *request,
                                   struct tg_error *err);
const struct env_type *gymnasium_open(const char *name, const struct env_request *request,
                                      struct tg_error *err);

/* Refuses a description that no learner could use. */
int foreign_check_spec(const struct env_spec *spec, struct tg_error *err);

/* One infinite number or NaN would spoil every weight, and nothing would say why. */
int foreign_check_observations(const struct env *env, const float *observations,
                               struct tg_error *err);
int foreign_check_results(const struct env *env, const struct env_results *results,
                          struct tg_error *err);
