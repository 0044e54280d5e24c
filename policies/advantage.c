#include "policies/rules.h"

#include <math.h>

#include "common/macros.h"
#include "policies/plan.h"

/* Short jobs go first, because that lowers the mean time to completion. Width counts for little: a
 * wide job that fits now may not fit again soon. */
static const double width_weight = 0.1;

/* A slow device goes to the job that loses least by it. */
static const double handicap_weight = 1.5;

/* A start now is certain and the plan is not, so a move may be this much worse than waiting, as a
 * logarithm, and still be taken. */
static const double impatience = 0.3;

struct advantage {
    struct policy policy;
    struct plan plan;
};

double advantage_rank(const struct policy_job *job, const struct policy_move *move)
{
    return -(log(job->best_s * job->tasks) + width_weight * log((double)move->milli / SHAPE_WHOLE) +
             handicap_weight * log(move->estimate->order_s / job->best_s));
}

double advantage_gate(const struct policy_move *move, double other_s)
{
    return fmin(1, log(other_s / move->estimate->order_s) + impatience);
}

static const struct policy_move *choose(struct policy *policy, const struct policy_view *view)
{
    struct plan *plan = &TG_CONTAINER(policy, struct advantage, policy)->plan;
    bool planned = plan_matters(view);
    if (planned)
        plan_make(plan, view);

    const struct policy_move *best = NULL;
    double best_rank = -INFINITY;
    for (const struct policy_job *job = view->jobs; job < view->jobs + view->job_count; job++) {
        for (const struct policy_move *move = job->moves; move < job->moves + job->move_count;
             move++) {
            if (!move->legal)
                continue;
            if (planned && advantage_gate(move, plan->moves.items[move - view->moves].other_s) <= 0)
                continue;
            double rank = advantage_rank(job, move);
            if (rank > best_rank) {
                best = move;
                best_rank = rank;
            }
        }
    }
    return best;
}

static void destroy(struct policy *policy)
{
    struct advantage *advantage = TG_CONTAINER(policy, struct advantage, policy);
    plan_fini(&advantage->plan);
    free(advantage);
}

struct policy *advantage_create(void)
{
    struct advantage *advantage = TG_NEW(struct advantage);
    advantage->policy = (struct policy){
        .name = "advantage",
        .order = POLICY_BY_AREA,
        .window = 256,
        .choose = choose,
        .destroy = destroy,
    };
    return &advantage->policy;
}
