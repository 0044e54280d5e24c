#include "policies/rules.h"

#include "common/alloc.h"
#include "common/macros.h"

static const struct policy_move *choose(struct policy *policy TG_UNUSED,
                                        const struct policy_view *view)
{
    const struct policy_job *oldest = &view->jobs[0];
    for (size_t i = 0; i < oldest->move_count; i++)
        if (oldest->moves[i].legal)
            return &oldest->moves[i];
    return NULL;
}

struct policy *fifo_create(void)
{
    struct policy *policy = TG_NEW(struct policy);
    *policy = (struct policy){
        .name = "fifo",
        .order = POLICY_BY_ARRIVAL,
        .window = 1,
        .starves_nobody = true,
        .choose = choose,
        .destroy = rule_free,
    };
    return policy;
}
