#include "daemon/core/objectives.h"

#include "common/macros.h"
#include "daemon/core/urgency.h"

static const double patience_share = 0.25;
static const double least_patience_s = 0.05;

/* Others may take the room first, so a deadline must allow for this many times the wait. */
static const double wait_caution = 2;

/* For room that is about to come free. */
static const double least_wait_s = 1e-9;

enum punctuality {
    SURELY_IN_TIME, /* by the 90th percentile */
    LIKELY_IN_TIME,
    LATE,
};

/* What a choice holds in store. */
struct prospect {
    bool has_room;
    enum punctuality punctuality;
    double setup_s;
    double end_s; /* of the job's next task, from now; INFINITY if it cannot count on the choice */
    double energy_j;
};

static const struct demand *demand_of(const struct job *job, size_t choice)
{
    return &job->request->choices.items[choice].demand;
}

double objectives_wait_s(const struct objectives *objectives, const struct outlook *outlook,
                         size_t choice)
{
    const struct demand *demand = demand_of(outlook->job, choice);
    const struct pool *pool = demand->pool;
    enum obstacle obstacle = outlook_obstacle(outlook, choice);
    if ((obstacle != OBSTACLE_NONE && obstacle != OBSTACLE_RESOURCES) ||
        (outlook->job->seat.tasks > 0 && queue_is_barred(objectives->queue, outlook->job, pool)))
        return INFINITY;
    if (obstacle == OBSTACLE_NONE)
        return 0;

    /* Capacity that is free but of no use to this job is not a start. */
    uint64_t spare_milli;
    double free_at = pool_free_at(pool, demand->milli, outlook->now, &spare_milli);
    double next_release_at = pool->releases.count ? pool->releases.items->at : INFINITY;
    return fmax(fmax(free_at, next_release_at) - outlook->now, least_wait_s);
}

static double setup_s(const struct objectives *objectives, const struct outlook *outlook,
                      size_t choice, bool has_room)
{
    const struct job *job = outlook->job;
    if (!job->warm)
        return 0;
    struct search search = outlook_search(outlook, choice);
    search.horizon = has_room ? HORIZON_NOW : HORIZON_EMPTY;
    double cold_s =
        overheads_cold_s(objectives->overheads, &job->signature, search.demand->pool->key);
    return cold_s > 0 && !place_is_warm(outlook->cluster, &search, job->warm) ? cold_s : 0;
}

static enum punctuality punctuality_of(const struct outlook *outlook, size_t choice, double start_s)
{
    const struct cost_estimate *estimate = &outlook->estimates[choice];
    double each_s =
        (outlook->job->deadline_at - outlook->now - start_s) / urgency_waves(outlook->job, choice);
    if (estimate->p90_s <= each_s)
        return SURELY_IN_TIME;
    return estimate->likely_s <= each_s ? LIKELY_IN_TIME : LATE;
}

/* To wait for a busy choice is to join a line: the like work that is queued would choose as this
 * does. So a longer queue spills over to choices that a lone job would forgo. */
static struct prospect prospect_of(const struct objectives *objectives,
                                   const struct outlook *outlook, size_t choice)
{
    const struct job *job = outlook->job;
    const struct cost_estimate *estimate = &outlook->estimates[choice];
    double wait_s = objectives_wait_s(objectives, outlook, choice);
    if (isfinite(job->deadline_at) && clearances_find(objectives->clearances, job->id, choice))
        wait_s = fmin(wait_s, least_wait_s);
    if (isinf(wait_s))
        return (struct prospect){.punctuality = LATE, .end_s = INFINITY};

    const struct lane *lane = job_lane(job);
    double others =
        lane && job->seat.tasks ? (double)(lane->by_rank.count + job->seat.tasks - 2) : 0;
    double line_s =
        wait_s > 0 ? others * estimate->likely_s / demand_slots(demand_of(job, choice)) : 0;
    double setup = setup_s(objectives, outlook, choice, wait_s == 0);
    return (struct prospect){
        .has_room = wait_s == 0,
        .punctuality = punctuality_of(outlook, choice, wait_caution * wait_s + setup),
        .setup_s = setup,
        .end_s = wait_s + line_s + setup + estimate->likely_s,
        .energy_j = estimate->energy_j,
    };
}

/* By (1 - w) ln(time) + w ln(energy), which needs no unit and treats short and long jobs alike. */
static bool is_better(double weight, const struct prospect *a, const struct prospect *b)
{
    double time_change = log(a->end_s / b->end_s);
    if (weight == 0)
        return time_change < 0;
    return (1 - weight) * time_change + weight * log(a->energy_j / b->energy_j) < 0;
}

static enum ruling compare(const struct objectives *objectives, const struct prospect *own,
                           const struct prospect *other)
{
    if (isinf(other->end_s) || other->punctuality > own->punctuality)
        return RULING_NONE;
    if (other->punctuality < own->punctuality)
        return RULING_DEADLINE;
    if (!is_better(objectives->energy_weight, other, own))
        return RULING_NONE;
    if (objectives->energy_weight > 0 && other->energy_j < own->energy_j)
        return RULING_ENERGY;
    return other->setup_s < own->setup_s ? RULING_SETUP : RULING_NONE;
}

static bool is_fastest_of_its_type(const struct cluster *cluster, const struct pool *pool)
{
    TG_FOREACH (other, &cluster->pools)
        if ((*other)->speed > pool->speed && (*other)->milli[HORIZON_EMPTY] > 0 &&
            strcmp((*other)->type, pool->type) == 0)
            return false;
    return true;
}

/* An idle class takes any job, or one that needs all of it could never start. */
static bool would_take_headroom(const struct objectives *objectives, const struct outlook *outlook,
                                size_t choice)
{
    const struct job *job = outlook->job;
    const struct demand *demand = demand_of(job, choice);
    const struct pool *pool = demand->pool;
    double kept_milli = objectives->headroom * (double)pool->milli[HORIZON_EMPTY];
    return kept_milli > 0 && !job->checkpoints && pool->releases.count > 0 &&
           (double)pool->milli[HORIZON_NOW] < demand->milli + kept_milli &&
           is_fastest_of_its_type(outlook->cluster, pool) &&
           urgency_begins_at(outlook, choice) > outlook->now;
}

double objectives_patience_s(double forgone_s)
{
    return fmax(patience_share * forgone_s, least_patience_s);
}

enum ruling objectives_rule(struct objectives *objectives, const struct outlook *outlook,
                            size_t choice)
{
    struct prospect own = prospect_of(objectives, outlook, choice);
    bool is_trial = outlook->estimates[choice].is_trial && isinf(outlook->job->deadline_at);
    if (own.has_room && would_take_headroom(objectives, outlook, choice))
        return RULING_HEADROOM;
    if (!own.has_room || is_trial)
        return RULING_NONE;

    enum ruling ruling = RULING_NONE;
    for (size_t i = 0; i < outlook->job->request->choices.count && !ruling; i++) {
        if (i == choice)
            continue;
        struct prospect other = prospect_of(objectives, outlook, i);
        ruling = compare(objectives, &own, &other);
    }
    if (ruling)
        objectives->review_at =
            fmin(objectives->review_at, outlook->now + objectives_patience_s(own.end_s));
    return ruling;
}

bool objectives_allow_move(const struct objectives *objectives, const struct cost_estimate *from,
                           const struct cost_estimate *to, double stay_s, double move_s)
{
    struct prospect stay = {.end_s = stay_s, .energy_j = from->energy_j};
    struct prospect move = {.end_s = move_s, .energy_j = to->energy_j};
    return !is_better(objectives->energy_weight, &stay, &move);
}
