#include "daemon/core/reloads.h"

#include "daemon/core/urgency.h"

#include <stdio.h>

/* A job replaces a design that is wanted only if, with its set-up, it should end in this share of
 * the time that the quickest user of that design needs. Estimates are seldom good to more than a
 * factor of two, and a backlog then costs one reload for each doubling of its jobs' lengths. */
static const double passing_share = 0.5;

uint64_t reloads_design_in_place(const struct outlook *outlook, size_t choice)
{
    const struct job *job = outlook->job;
    const struct demand *demand = &job->request->choices.items[choice].demand;
    if (!outlook->cluster->has_seen_designs || demand->pool->is_cpu || job->gang)
        return 0;
    struct search search = outlook_search(outlook, choice);
    if (job->warm_is_design)
        return place_is_warm(outlook->cluster, &search, job->warm) ? job->warm : 0;

    for (const char *label = demand->shape->labels; *label; label = strchr(label, ',') + 1) {
        char key[sizeof CORE_DESIGN_KEY + SHAPE_LABELS_BYTES];
        snprintf(key, sizeof key, CORE_DESIGN_KEY "%.*s", (int)strcspn(label, ","), label);
        uint64_t design = cluster_warm_hash(key);
        if (place_is_warm(outlook->cluster, &search, design))
            return design;
    }
    return 0;
}

static const struct pick *pick_of(const struct view *view, const struct policy_move *move)
{
    return &view->picks.items[move - view->moves.items];
}

static bool uses_design(const struct view *view, const struct view_source *source,
                        const struct policy_move *move)
{
    const struct pick *pick = pick_of(view, move);
    struct outlook outlook = outlook_of(source->cluster, source->holds, pick->job,
                                        estimate_kept(pick->job), source->now);
    return reloads_design_in_place(&outlook, pick->choice) != 0;
}

static double length_s(const struct view *view, const struct policy_move *move)
{
    const struct pick *pick = pick_of(view, move);
    return move->estimate->order_s * urgency_waves(pick->job, pick->choice);
}

static bool may_pass(const struct view *view, const struct view_source *source,
                     const struct policy_move *move, double quickest_user_s)
{
    const struct pool *pool = source->cluster->pools.items[move->class_index];
    double setup_s = overheads_cold_s(source->objectives->overheads,
                                      &pick_of(view, move)->job->signature, pool->key);
    return setup_s + length_s(view, move) < passing_share * quickest_user_s;
}

const struct policy_move *reloads_reconsider(struct view *view, const struct view_source *source,
                                             struct policy *policy, const struct policy_move *move)
{
    if (!source->cluster->has_seen_designs || policy->starves_nobody ||
        source->cluster->pools.items[move->class_index]->is_cpu || uses_design(view, source, move))
        return move;

    TG_ARRAY(struct policy_move *) replacing = {0};
    double quickest_user_s = INFINITY;
    TG_FOREACH (other, &view->moves) {
        if (!other->legal || other->class_index != move->class_index)
            continue;
        if (uses_design(view, source, other))
            quickest_user_s = fmin(quickest_user_s, length_s(view, other));
        else
            TG_PUSH(&replacing, other);
    }

    const struct policy_move *second = NULL;
    if (!may_pass(view, source, move, quickest_user_s)) {
        TG_FOREACH (other, &replacing)
            (*other)->legal = may_pass(view, source, *other, quickest_user_s);
        second = policy->choose(policy, &view->shown);
    }
    TG_ARRAY_FREE(&replacing);
    return second && second->legal ? second : move;
}
