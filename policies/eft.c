#include "policies/rules.h"

#include "common/macros.h"
#include "policies/plan.h"

struct eft {
    struct policy policy;
    struct plan plan;
};

static const struct policy_move *choose(struct policy *policy, const struct policy_view *view)
{
    struct plan *plan = &TG_CONTAINER(policy, struct eft, policy)->plan;
    bool planned = plan_matters(view);
    if (planned)
        plan_make(plan, view);

    /* If any free class beats waiting, the fastest one does. */
    for (const struct policy_job *job = view->jobs; job < view->jobs + view->job_count; job++) {
        const struct policy_move *move = rule_fastest_move(job);
        if (move &&
            (!planned || move->estimate->order_s <= plan->moves.items[move - view->moves].other_s))
            return move;
    }
    return NULL;
}

static void destroy(struct policy *policy)
{
    struct eft *eft = TG_CONTAINER(policy, struct eft, policy);
    plan_fini(&eft->plan);
    free(eft);
}

struct policy *eft_create(void)
{
    struct eft *eft = TG_NEW(struct eft);
    eft->policy = (struct policy){
        .name = "eft",
        .order = POLICY_BY_AREA,
        .window = 256,
        .choose = choose,
        .destroy = destroy,
    };
    return &eft->policy;
}
