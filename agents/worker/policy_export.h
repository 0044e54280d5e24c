/* policy_export.h - a policy as a quantised .tflite, which docs/deploying.md describes. */
#pragma once

#include "agents/rl/calibration.h"

/* TensorFlow Lite has no integer sine. */
bool policy_is_exportable(const struct policy *policy);

/* Plays about `steps` steps of the environment first. The same policy gives the same file. */
int policy_export(const struct policy *policy, const struct env_type *env, uint64_t steps,
                  const char *path, struct tg_error *err);

/* Sets the name and arguments, in the arena, if the model's file records them. Refuses a policy
 * that a later version exported. */
int policy_export_origin(const char *path, struct env_request *origin, struct tg_arena *arena,
                         struct tg_error *err);
