/* Who may evict whom. Only attempts that take checkpoints give way, and only for a job that cannot
 * start otherwise and will then be able to. */
#include "daemon/core/state.h"

#include "common/macros.h"
#include "daemon/core/fair.h"
#include "daemon/core/urgency.h"

enum {
    MOST_CANDIDATES = 2048, /* the oldest running attempts */
    MOST_CLEARANCES = 16,   /* made in one pass */
    MOST_LANES = 64,        /* whose first jobs may evict by priority */
    FRONT_JOBS = 16,        /* of the queue, which may evict for gain */
};

/* Estimates are rough, so a victim must have this many times the work of the job that evicts it,
 * and this many times the cost of its move on top. */
static const double least_work_ratio = 2;
static const double least_move_ratio = 4;

/* A job evicts for gain only where it runs at most this many times slower than at best. */
static const double most_handicap = 2;

struct candidate {
    struct attempt *attempt;
    double area; /* what is left of its task, times its devices or CPUs */
    double move_area;
    double move_s;
    bool has_settled;
};

struct round {
    struct core *core;
    double now;
    TG_ARRAY(struct candidate) candidates;
    struct victims victims;
    size_t clearances;
};

/* A job that asks for room, and on which of its choices. */
struct plea {
    struct outlook outlook;
    size_t choice;
    const struct hold *hold; /* its own, if it is overdue */
    double patient_s;        /* until it would end without evicting anything */
};

typedef bool yields_to(const struct round *round, const struct candidate *candidate,
                       const struct plea *plea);

static int compare_willingness(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->attempt->job->standing != b->attempt->job->standing)
        return a->attempt->job->standing < b->attempt->job->standing ? -1 : 1;
    if (a->area != b->area)
        return a->area > b->area ? -1 : 1;
    return a->attempt->shown.id > b->attempt->shown.id ? -1 : 1;
}

static void open_round(struct round *round, struct core *core, double now)
{
    *round = (struct round){.core = core, .now = now};
    for (struct attempt *attempt = core->attempts.movable;
         attempt && round->candidates.count < MOST_CANDIDATES; attempt = attempt->next_movable) {
        if (!attempt_assess(core, attempt, round->now))
            continue;
        size_t choice = (size_t)attempt->choice;
        double milli = attempt->job->request->choices.items[choice].demand.milli;
        double move_s = attempt_move_s(core, attempt);
        TG_PUSH(&round->candidates,
                (struct candidate){attempt, milli * attempt_left_s(attempt, choice, round->now),
                                   milli * move_s, move_s,
                                   attempt_has_settled(core, attempt, round->now)});
    }
}

static void close_round(struct round *round)
{
    if (round->clearances == MOST_CLEARANCES)
        round->core->wake_at = round->now;
    TG_ARRAY_FREE(&round->candidates);
    TG_ARRAY_FREE(&round->victims);
}

static bool clear_for(struct round *round, const struct plea *plea, yields_to *yields,
                      const char *reason)
{
    TG_ARRAY(struct candidate) willing = {0};
    TG_FOREACH (candidate, &round->candidates)
        if (!attempt_is_evicted(candidate->attempt) &&
            candidate->attempt->job != plea->outlook.job && yields(round, candidate, plea))
            TG_PUSH(&willing, *candidate);
    if (willing.count == 0)
        return false;
    qsort(willing.items, willing.count, sizeof *willing.items, compare_willingness);
    round->victims.count = 0;
    TG_FOREACH (candidate, &willing)
        TG_PUSH(&round->victims, candidate->attempt);
    TG_ARRAY_FREE(&willing);

    bool made = clearance_make(round->core, &plea->outlook, plea->choice, &round->victims, reason);
    round->clearances += made;
    return made;
}

/* False if the job is in no position to ask. */
static bool open_plea(struct round *round, struct job *job, struct plea *plea)
{
    struct core *core = round->core;
    if (job->gang || round->clearances >= MOST_CLEARANCES ||
        clearances_count(&core->clearances, job->id) >= job->seat.tasks)
        return false;
    *plea = (struct plea){.outlook = core_outlook(core, job, round->now)};
    return true;
}

static const struct demand *demand_of(const struct plea *plea, size_t choice)
{
    return &plea->outlook.job->request->choices.items[choice].demand;
}

static bool lacks_only_room(const struct round *round, const struct plea *plea, size_t choice)
{
    enum obstacle obstacle = outlook_obstacle(&plea->outlook, choice);
    return (obstacle == OBSTACLE_RESOURCES || obstacle == OBSTACLE_RESERVED) &&
           !queue_is_barred(&round->core->queue, plea->outlook.job, demand_of(plea, choice)->pool);
}

/* When it would end without evicting anything, from now. */
static double patient_end_s(const struct round *round, const struct plea *plea)
{
    double end_s = INFINITY;
    for (size_t i = 0; i < plea->outlook.job->request->choices.count; i++) {
        const struct demand *demand = demand_of(plea, i);
        enum obstacle obstacle = outlook_obstacle(&plea->outlook, i);
        if (obstacle >= OBSTACLE_LIMIT)
            continue;
        uint64_t spare_milli;
        double start = pool_free_at(demand->pool, demand->milli, round->now, &spare_milli);
        if (obstacle != OBSTACLE_NONE && demand->pool->releases.count > 0)
            start = fmax(start, demand->pool->releases.items->at);
        end_s = fmin(end_s, start - round->now + plea->outlook.estimates[i].order_s);
    }
    return end_s;
}

/* Tries the choices from the fastest on. */
static bool clear_fastest(struct round *round, struct plea *plea, yields_to *yields,
                          const char *reason, double most_s)
{
    const struct cost_estimate *estimates = plea->outlook.estimates;
    size_t count = plea->outlook.job->request->choices.count;
    bool *tried = tg_calloc(count, sizeof *tried);
    bool made = false;
    for (size_t turn = 0; turn < count && !made; turn++) {
        size_t next = count;
        for (size_t i = 0; i < count; i++)
            if (!tried[i] && (next == count || estimates[i].order_s < estimates[next].order_s))
                next = i;
        tried[next] = true;
        plea->choice = next;
        made = estimates[next].order_s <= most_s && lacks_only_room(round, plea, next) &&
               clear_for(round, plea, yields, reason);
    }
    free(tried);
    return made;
}

/* Its waits, before and between its runs, have added up to the bound. */
static bool has_waited_enough(const struct round *round, const struct attempt *attempt)
{
    double waited_s =
        attempt->shown.started_at - attempt->job->submitted_at - attempt->earlier.ran_s;
    return waited_s >= round->core->config.wait_bound_s;
}

/* Fair share gives the job's user a turn no later than the victim's. */
static bool is_fair(const struct round *round, const struct job *job, const struct job *victim)
{
    struct account *user = job->request->account;
    struct account *other = victim->request->account;
    if (user == other || round->core->config.share_half_life_s <= 0)
        return true;
    return fair_share_used(round->core, user, round->now) / user->weight <=
           fair_ceiling(round->core,
                        fair_share_used(round->core, other, round->now) / other->weight);
}

static bool may_lose_to(const struct round *round, const struct candidate *candidate,
                        const struct plea *plea)
{
    const struct job *victim = candidate->attempt->job;
    double delay_s = plea->outlook.estimates[plea->choice].p90_s + candidate->move_s;
    return candidate->has_settled &&
           urgency_allows_delay(candidate->attempt, delay_s, round->now) &&
           !has_waited_enough(round, candidate->attempt) &&
           !job_outranks(victim, plea->outlook.job) && is_fair(round, plea->outlook.job, victim);
}

/* Holds */

static bool yields_to_hold(const struct round *round, const struct candidate *candidate,
                           const struct plea *plea)
{
    bool was_let_in = candidate->attempt->shown.id >= plea->hold->first_attempt;
    bool is_own = candidate->attempt->job->request->account == plea->outlook.job->request->account;
    return was_let_in ||
           (!(is_own && plea->hold->is_for_share) && may_lose_to(round, candidate, plea));
}

static void clear_holds(struct round *round)
{
    struct core *core = round->core;
    for (size_t i = 0; i < core->holds.count; i++) {
        const struct hold *hold = core->holds.items[i];
        struct job *job = jobs_find(&core->jobs, hold->job);
        struct plea plea;
        if (!job || clearances_count(&core->clearances, job->id) || !open_plea(round, job, &plea))
            continue;
        plea.outlook.hold_count = i;
        plea.choice = hold->choice;
        plea.hold = hold;
        enum obstacle obstacle = outlook_obstacle(&plea.outlook, plea.choice);
        if (obstacle == OBSTACLE_RESOURCES || obstacle == OBSTACLE_RESERVED)
            clear_for(round, &plea, yields_to_hold,
                      hold->is_for_share ? "fair_share" : "reservation");
    }
}

/* Priority */

static bool yields_to_priority(const struct round *round, const struct candidate *candidate,
                               const struct plea *plea)
{
    return job_outranks(plea->outlook.job, candidate->attempt->job) &&
           !has_waited_enough(round, candidate->attempt);
}

static void clear_for_priority(struct round *round)
{
    const struct queue *queue = &round->core->queue;
    bool any_ranked = queue->prioritised > 0;
    TG_FOREACH (candidate, &round->candidates)
        any_ranked |= candidate->attempt->job->standing < 0;

    size_t asked = 0;
    for (size_t i = 0; any_ranked && i < queue->lanes.count && asked < MOST_LANES; i++) {
        struct job *job = heap_first(&queue->lanes.items[i]->by_rank);
        struct plea plea;
        if ((job->standing <= 0 && queue->lanes.count > MOST_LANES) ||
            !open_plea(round, job, &plea))
            continue;
        asked++;
        while (clear_fastest(round, &plea, yields_to_priority, "priority",
                             patient_end_s(round, &plea)) &&
               open_plea(round, job, &plea))
            continue;
    }
}

/* Deadlines */

static bool yields_to_deadline(const struct round *round, const struct candidate *candidate,
                               const struct plea *plea)
{
    double wait_s = plea->patient_s - plea->outlook.estimates[plea->choice].order_s;
    return wait_s > candidate->move_s && may_lose_to(round, candidate, plea);
}

static void clear_for_deadline(void *context, struct job *job)
{
    struct round *round = context;
    struct plea plea;
    if (!open_plea(round, job, &plea))
        return;
    plea.patient_s = patient_end_s(round, &plea);
    clear_fastest(round, &plea, yields_to_deadline, "deadline",
                  fmin(job->deadline_at - round->now, plea.patient_s));
}

/* Gain */

/* Changing places ends the job sooner by what the victim has left, and the victim later by the job
 * and the move. */
static bool yields_to_shorter(const struct round *round, const struct candidate *candidate,
                              const struct plea *plea)
{
    const struct job *job = plea->outlook.job;
    double run_s = plea->outlook.estimates[plea->choice].order_s;
    double area = run_s * job->seat.tasks * demand_of(plea, plea->choice)->milli;
    return candidate->area > least_work_ratio * area + least_move_ratio * candidate->move_area &&
           plea->patient_s - run_s > candidate->move_s && may_lose_to(round, candidate, plea);
}

static void clear_for_gain(struct round *round)
{
    const struct order *order = &round->core->queue.order;
    for (size_t i = 0; i < TG_MIN(order->front.count, FRONT_JOBS); i++) {
        struct job *job = order->front.items[i];
        struct plea plea;
        if (!open_plea(round, job, &plea))
            continue;

        /* A job that cannot be evicted in its turn must be known to be short. */
        int best = estimate_best(job, estimate_kept(job));
        if (best < 0 || !(job->checkpoints || cost_is_known(&plea.outlook.estimates[best])))
            continue;
        plea.patient_s = patient_end_s(round, &plea);
        clear_fastest(round, &plea, yields_to_shorter, "shorter_job",
                      most_handicap * plea.outlook.estimates[best].order_s);
    }
}

void preempt_run(struct core *core, double now)
{
    if (core->queue.jobs.count == 0)
        return;
    struct round round;
    open_round(&round, core, now);
    queue_raise_bars(&core->queue, &core->cluster);
    clear_holds(&round);
    clear_for_priority(&round);
    clear_for_gain(&round);
    close_round(&round);
}

void preempt_for_deadlines(struct core *core, double now)
{
    struct round round;
    open_round(&round, core, now);
    deadlines_each_urgent(core, now, clear_for_deadline, &round);
    close_round(&round);
}
