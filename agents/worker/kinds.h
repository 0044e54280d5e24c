/* kinds.h - the kinds of job that this program runs. */
#pragma once

#include "agents/worker/kind.h"

extern const struct worker_kind *const worker_kinds[]; /* ends with NULL */

/* In any letter case, so that the protocol's names serve too. NULL if there is none. */
const struct worker_kind *worker_kind_named(const char *name);
