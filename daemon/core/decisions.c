#include "daemon/core/decisions.h"

void decisions_add(struct decisions *decisions, struct core_decision decision, const char *reason)
{
    if (decision.attempt) {
        decision.job = decision.attempt->job;
        decision.node = decision.attempt->shares[0].node;
    }
    if (reason)
        memcpy(decision.reason, reason, strnlen(reason, sizeof decision.reason - 1));
    TG_PUSH(&decisions->list, decision);
}

bool decisions_take(struct decisions *decisions, struct core_decision *decision)
{
    if (decisions->taken == decisions->list.count) {
        decisions->taken = 0;
        decisions->list.count = 0;
        return false;
    }
    *decision = decisions->list.items[decisions->taken++];
    return true;
}
