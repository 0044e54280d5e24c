/* Starting all the members of a gang in one step, and holding room until that can be done. */
#include "daemon/core/gang.h"

#include <assert.h>

#include "common/macros.h"

struct attempt *gang_open_member(struct core *core, struct job *job, uint32_t rank,
                                 const struct berth *berth, const struct cost_estimate *estimate,
                                 double now)
{
    struct core_attempt shown = {
        .id = core->attempts.next_id,
        .job = job->id,
        .range = {rank, 1},
        .option = (uint32_t)(berth->demand.shape - job->request->cast->options),
        .started_at = now,
        .predicted_s = estimate_shown_s(estimate),
        .estimate = *estimate,
    };
    struct placement placement = {0};
    placement_add(&placement, berth->node, &berth->share);
    double ends_at = now + estimate->setup_s + estimate->order_s;
    struct attempt *attempt =
        attempts_open(&core->attempts, &core->cluster, job, &shown, placement, ends_at);
    ranges_add(&attempt->remaining, shown.range);
    attempt_resume(core, attempt, now);
    attempt_announce(attempt, core->config.cost);
    decisions_add(&core->decisions,
                  (struct core_decision){.kind = CORE_START_ATTEMPT, .attempt = &attempt->shown},
                  NULL);
    return attempt;
}

static bool find_generously(struct seating *seating)
{
    seating->is_generous = true;
    if (seating_find(seating))
        return true;
    seating->is_generous = false;
    return seating_find(seating);
}

/* What the actors would come to if all of them ran. */
static double most_threads(const struct cast *cast)
{
    double threads = 0;
    for (const struct role *role = cast->roles; role < cast->roles + cast->role_count; role++) {
        const struct shape *shape = &cast->options[role->first_option];
        if (!*shape->device_type)
            threads += role->spec.most * shape_threads(shape);
    }
    return threads;
}

static bool keeps_gpus_fed(const struct outlook *outlook, size_t choice)
{
    struct search search = outlook_search(outlook, choice);
    struct seating seating;
    seating_init(&seating, outlook->cluster, &search);
    bool found = find_generously(&seating);
    struct balance balance = seating_balance(&seating);
    seating_fini(&seating);
    balance.threads = most_threads(search.demand->cast);
    return found && (balance.threads == 0 || balance_reaches(balance, 1));
}

/* A learner is only as fast as its actors, so a GPU that they cannot keep busy is better left to
 * other work when a smaller one is free. */
static size_t best_fed_choice(struct core *core, const struct outlook *outlook, size_t chosen)
{
    const struct choice *choices = outlook->job->request->choices.items;
    if (keeps_gpus_fed(outlook, chosen))
        return chosen;
    size_t best = chosen;
    for (size_t i = 0; i < outlook->job->request->choices.count; i++)
        if (i != chosen && choices[i].option == choices[chosen].option &&
            (best == chosen || outlook->estimates[i].order_s < outlook->estimates[best].order_s) &&
            outlook_obstacle(outlook, i) == OBSTACLE_NONE &&
            !queue_is_barred(&core->queue, outlook->job, choices[i].demand.pool) &&
            keeps_gpus_fed(outlook, i))
            best = i;
    return best;
}

static void open_members(struct core *core, struct job *job, const struct berths *berths,
                         const struct cost_estimate *estimate, double now)
{
    const struct cast *cast = job->request->cast;
    for (uint32_t index = 0; index < cast->role_count; index++) {
        uint32_t rank = cast->roles[index].first_rank;
        uint32_t end = rank + cast->roles[index].spec.most;
        TG_FOREACH (berth, berths) {
            if (berth->role != index)
                continue;
            while (rank < end && !gang_take_member(core, job, rank))
                rank++;
            if (rank < end)
                gang_open_member(core, job, rank++, berth, estimate, now);
        }
    }
}

void gang_start(struct core *core, const struct outlook *outlook, size_t choice)
{
    struct job *job = outlook->job;
    double now = outlook->now;
    choice = best_fed_choice(core, outlook, choice);
    struct search search = outlook_search(outlook, choice);
    struct seating seating;
    seating_init(&seating, &core->cluster, &search);
    bool found = find_generously(&seating) || seating_repeat(&seating, &job->gang->held);
    assert(found);
    seating_finish(&seating);

    struct estimates *estimates = estimate_afresh(core->config.cost, job, now);
    struct core_grounds *grounds =
        core->config.explains_starts ? why_grounds(core, job, estimates, choice, now) : NULL;
    guard_note_start(core, job, &search);
    uint64_t lead_id = core->attempts.next_id;
    open_members(core, job, &seating.berths, &estimates->items[choice], now);
    struct attempt *lead = attempts_find(&core->attempts, lead_id);
    lead->grounds = grounds;
    free(estimates);
    seating_fini(&seating);
    job_settle(core, job, now);
}

/* The members on one node, in one pool, share a hold. */
static struct hold *hold_for(struct core *core, const struct hold *like, const struct berth *berth)
{
    TG_FOREACH (each, &core->holds)
        if ((*each)->job == like->job && (*each)->node == berth->node &&
            (*each)->demand.pool == berth->demand.pool)
            return *each;
    struct hold *hold = tg_memdup(like, sizeof *like);
    hold->node = berth->node;
    hold->shape = *berth->demand.shape;
    hold->demand = (struct demand){
        .shape = &hold->shape, .pool = berth->demand.pool, .user = berth->demand.user, .parts = 1};
    TG_PUSH(&core->holds, hold);
    return hold;
}

void gang_hold(struct core *core, const struct outlook *outlook, size_t choice)
{
    struct berths *held = &outlook->job->gang->held;
    struct search search = outlook_search(outlook, choice);
    berths_fini(held);
    struct hold like = {
        .job = outlook->job->id,
        .choice = choice,
        .until = seating_forecast(&core->cluster, &search, outlook->now, held).at,
    };
    TG_FOREACH (berth, held) {
        struct demand *demand = &hold_for(core, &like, berth)->demand;
        demand->milli += berth->demand.milli;
        demand->part.cpu_milli += berth->share.cpu_milli;
        demand->part.memory_bytes += berth->share.memory_bytes;
        demand->part.devices += berth->share.device_count;
    }
    core->cluster.version++;
}

bool gang_fits_held_room(const struct outlook *outlook, size_t choice, enum horizon horizon)
{
    struct search search = outlook_search(outlook, choice);
    search.horizon = horizon;
    search.hold_count = horizon == HORIZON_NOW ? search.hold_count : 0;
    struct seating seating;
    seating_init(&seating, outlook->cluster, &search);
    bool fits = seating_repeat(&seating, &outlook->job->gang->held);
    seating_fini(&seating);
    return fits;
}
