/* decisions.h - what the core has decided and its caller has not yet taken. Zeroed, it is empty. */
#pragma once

#include "common/array.h"
#include "daemon/core/core.h"

struct decisions {
    TG_ARRAY(struct core_decision) list;
    size_t taken;
};

/* `reason` may be NULL. The job and the node are filled in from the attempt, if there is one. */
void decisions_add(struct decisions *decisions, struct core_decision decision, const char *reason);
bool decisions_take(struct decisions *decisions, struct core_decision *decision);
