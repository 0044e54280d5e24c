/* spf and saf. The queue is sorted by estimates that may be a little stale, so they compare the
 * first few jobs afresh. */
#include "policies/rules.h"

#include <math.h>

#include "common/alloc.h"

static double size_of(const struct policy_job *job, enum policy_order order)
{
    const struct policy_move *best = job->moves;
    while (best->estimate->order_s > job->best_s)
        best++;
    return job->best_s * job->tasks * (order == POLICY_BY_AREA ? best->milli : 1);
}

static const struct policy_move *choose(struct policy *policy, const struct policy_view *view)
{
    const struct policy_move *best = NULL;
    double least = INFINITY;
    for (const struct policy_job *job = view->jobs; job < view->jobs + view->job_count; job++) {
        const struct policy_move *move = rule_fastest_move(job);
        if (move && size_of(job, policy->order) < least) {
            best = move;
            least = size_of(job, policy->order);
        }
    }
    return best;
}

static struct policy *create(const char *name, enum policy_order order)
{
    struct policy *policy = TG_NEW(struct policy);
    *policy = (struct policy){
        .name = name,
        .order = order,
        .window = 32,
        .choose = choose,
        .destroy = rule_free,
    };
    return policy;
}

struct policy *spf_create(void)
{
    return create("spf", POLICY_BY_TIME);
}

struct policy *saf_create(void)
{
    return create("saf", POLICY_BY_AREA);
}
