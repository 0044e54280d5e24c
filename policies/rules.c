#include "policies/rules.h"

#include <stdlib.h>

const struct policy_move *rule_fastest_move(const struct policy_job *job)
{
    const struct policy_move *fastest = NULL;
    for (const struct policy_move *move = job->moves; move < job->moves + job->move_count; move++)
        if (move->legal && (!fastest || move->estimate->order_s < fastest->estimate->order_s))
            fastest = move;
    return fastest;
}

void rule_free(struct policy *policy)
{
    free(policy);
}
