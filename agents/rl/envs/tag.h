/* tag.h - Tag as an environment. Each tagger is one of the batch, so all share a policy, and every
 * TAG_TAGGERS of them share a world. What it saves is its array of struct tag_world. */
#pragma once

#include "agents/rl/env.h"
#include "agents/rl/envs/tag_rules.h"

extern const struct env_type tag_env;
