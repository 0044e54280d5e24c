/* The rule draws up a short list of moves, and the network chooses among them. That bounds both
 * the work of a decision and how far poor weights can stray. */
#include "policies/rl/rl.h"

#include <math.h>

#include "common/macros.h"
#include "policies/rl/inputs.h"
#include "policies/rules.h"

enum {
    SHORT_LIST = 12
};

/* A move is not listed if it takes this many times as long as waiting for another class. */
static const double hopeless_ratio = 3;

struct rl {
    struct policy policy;
    union rl_weights weights;
    struct plan plan;
    struct rl_arrivals arrivals;
};

/* Highest rank first. */
struct short_list {
    struct rl_candidate items[SHORT_LIST];
    size_t count;
};

static bool are_twins(const struct rl_candidate *a, const struct rl_candidate *b)
{
    return a->rank == b->rank && a->move->class_index == b->move->class_index &&
           a->job->move_count == b->job->move_count;
}

static void consider(struct short_list *list, const struct rl_candidate *candidate)
{
    size_t place = list->count;
    while (place > 0 && list->items[place - 1].rank < candidate->rank)
        place--;
    if (place == SHORT_LIST)
        return;
    for (size_t i = place; i > 0 && list->items[i - 1].rank == candidate->rank; i--)
        if (are_twins(&list->items[i - 1], candidate))
            return;

    list->count = TG_MIN(list->count + 1, (size_t)SHORT_LIST);
    memmove(&list->items[place + 1], &list->items[place],
            (list->count - 1 - place) * sizeof *list->items);
    list->items[place] = *candidate;
}

static void draw_up(struct short_list *list, struct plan *plan, const struct policy_view *view)
{
    bool planned = plan_matters(view);
    if (planned)
        plan_make(plan, view);

    struct rl_candidate candidate = {.planned.other_s = INFINITY};
    list->count = 0;
    for (const struct policy_job *job = view->jobs; job < view->jobs + view->job_count; job++) {
        candidate.job = job;
        for (const struct policy_move *move = job->moves; move < job->moves + job->move_count;
             move++) {
            if (!move->legal)
                continue;
            if (planned)
                candidate.planned = plan->moves.items[move - view->moves];
            if (move->estimate->order_s > hopeless_ratio * candidate.planned.other_s)
                continue;
            candidate.move = move;
            candidate.rank = advantage_rank(job, move);
            consider(list, &candidate);
        }
        candidate.ahead_milli += (uint64_t)job->moves->milli * job->tasks;
    }
}

static bool is_alone(const struct policy_view *view)
{
    const struct policy_job *job = view->jobs;
    for (const struct policy_move *move = job->moves; move < job->moves + job->move_count; move++)
        if (view->classes[move->class_index].release_count > 0)
            return false;
    return view->queued_jobs == 1;
}

static const struct policy_move *choose(struct policy *policy, const struct policy_view *view)
{
    struct rl *rl = TG_CONTAINER(policy, struct rl, policy);
    if (view->move_count == 1 || is_alone(view))
        return rule_fastest_move(view->jobs);

    struct short_list list;
    draw_up(&list, &rl->plan, view);
    const struct policy_move *best = NULL;
    double best_rank = -INFINITY;
    for (const struct rl_candidate *each = list.items; each < list.items + list.count; each++) {
        float inputs[RL_INPUTS];
        rl_inputs_of(each, view, &rl->arrivals, inputs);
        struct rl_scores scores = rl_evaluate(&rl->weights, inputs);
        if (each->rank + scores.rank <= best_rank)
            continue;
        if (each->job->move_count == 1 ||
            advantage_gate(each->move, each->planned.other_s) + scores.gate > 0) {
            best = each->move;
            best_rank = each->rank + scores.rank;
        }
    }
    return best;
}

static void arrived(struct policy *policy, const struct policy_job *job, double now)
{
    rl_arrivals_add(&TG_CONTAINER(policy, struct rl, policy)->arrivals, job, now);
}

static void destroy(struct policy *policy)
{
    struct rl *rl = TG_CONTAINER(policy, struct rl, policy);
    plan_fini(&rl->plan);
    rl_arrivals_fini(&rl->arrivals);
    free(rl);
}

struct policy *rl_create(const union rl_weights *weights)
{
    struct rl *rl = TG_NEW(struct rl);
    rl->weights = *weights;
    rl->policy = (struct policy){
        .name = "rl",
        .order = POLICY_BY_AREA,
        .window = 256,
        .choose = choose,
        .arrived = arrived,
        .destroy = destroy,
    };
    return &rl->policy;
}

const union rl_weights *rl_weights_of(const struct policy *policy)
{
    if (policy->choose != choose)
        return NULL;
    return &TG_CONTAINER(policy, const struct rl, policy)->weights;
}
