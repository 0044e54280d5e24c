/* Members above a role's least number. They never queue: they take what a pass leaves free, and
 * give it back as soon as that would let a queued job start. */
#include "daemon/core/gang.h"

#include "common/macros.h"

/* In one pass. */
enum {
    MOST_LANES = 256,
    MOST_ADDED = 256,
};

struct tending {
    struct core *core;
    double now;
    TG_ARRAY(struct job *) gangs;
    TG_ARRAY(struct attempt *) spares; /* those that could go, the most dispensable first */
    TG_ARRAY(struct job *) patient;    /* queued jobs that have room, and wait all the same */
    size_t added;
};

/* Lists the gangs that run, and forgets the others. */
static void list_gangs(struct tending *tending)
{
    struct core *core = tending->core;
    size_t kept = 0;
    TG_FOREACH (id, &core->elastic) {
        struct job *job = jobs_find(&core->jobs, *id);
        if (!job)
            continue;
        job->gang->is_listed = job_tasks(job, CORE_RUNNING) > 0;
        if (job->gang->is_listed) {
            core->elastic.items[kept++] = *id;
            TG_PUSH(&tending->gangs, job);
        }
    }
    core->elastic.count = kept;
}

static bool room_is_on_its_way(const struct tending *tending)
{
    TG_FOREACH (job, &tending->gangs)
        for (struct attempt *attempt = (*job)->progress->attempts; attempt; attempt = attempt->next)
            if ((attempt->shown.stopping || attempt_is_evicted(attempt)) &&
                node_takes_work(attempt->bookings->node))
                return true;
    return false;
}

/* The newest members have the least to lose. */
static void list_spares(struct tending *tending, const struct job *job)
{
    const struct cast *cast = job->request->cast;
    struct census census = gang_census(job);
    struct attempt *oldest = job->progress->attempts;
    for (struct attempt *attempt = oldest->prev; attempt != oldest && !census.evicted;
         attempt = attempt->prev) {
        uint32_t role = cast_role_of(cast, attempt->shown.range.first);
        struct balance own = {0};
        balance_add(&own, attempt->shown.shares);
        struct balance without = {census.balance.threads - own.threads,
                                  census.balance.multiprocessors - own.multiprocessors};
        if (attempt->remaining.tasks == 0 || attempt->shown.range.first == 0 ||
            census.roles[role].running <= cast->roles[role].spec.least ||
            !balance_reaches(without, cast->cpus_per_sm))
            continue;
        census.roles[role].running--;
        census.balance = without;
        TG_PUSH(&tending->spares, attempt);
    }
}

static struct outlook outlook_for(const struct tending *tending, struct job *job)
{
    struct outlook outlook = core_outlook(tending->core, job, tending->now);
    outlook_yield_only_to_older(&outlook);
    return outlook;
}

static bool could_start(const struct tending *tending, struct job *job)
{
    struct outlook outlook = outlook_for(tending, job);
    bool is_held = outlook.hold_count < tending->core->holds.count;
    for (size_t i = 0; i < job->request->choices.count; i++) {
        const struct pool *pool = job->request->choices.items[i].demand.pool;
        if (outlook_obstacle(&outlook, i) == OBSTACLE_NONE &&
            (is_held || !queue_is_barred(&tending->core->queue, job, pool)))
            return true;
    }
    return false;
}

static void lift(const struct tending *tending, struct attempt *spare)
{
    cluster_release(&tending->core->cluster, spare->bookings);
    account_discharge(spare->payer, &spare->claim, tending->now);
}

static void put_down(const struct tending *tending, struct attempt *spare)
{
    cluster_book(&tending->core->cluster, spare->bookings);
    account_charge(spare->payer, &spare->claim, tending->now);
}

/* The spares' bookings are lifted for the trial, so that the usual rules judge it. */
static void evict_for_first(struct tending *tending, struct job *const *jobs, size_t count)
{
    TG_FOREACH (spare, &tending->spares)
        lift(tending, *spare);
    size_t first = 0;
    while (first < count && !could_start(tending, jobs[first]))
        first++;

    TG_ARRAY(struct attempt *) needed = {0};
    for (size_t i = tending->spares.count; i-- > 0;) {
        struct attempt *spare = tending->spares.items[i];
        put_down(tending, spare);
        if (first < count && !could_start(tending, jobs[first])) {
            lift(tending, spare);
            TG_PUSH(&needed, spare);
        }
    }
    TG_FOREACH (spare, &needed) {
        put_down(tending, *spare);
        attempt_evict(tending->core, *spare, "gave_way", jobs[first]->id, tending->now);
    }
    TG_ARRAY_FREE(&needed);
}

static void shrink(struct tending *tending)
{
    struct core *core = tending->core;
    TG_ARRAY(struct job *) blocked = {0};
    queue_raise_bars(&core->queue, &core->cluster);
    TG_FOREACH (hold, &core->holds) {
        struct job *job = jobs_find(&core->jobs, (*hold)->job);
        if (job && job->seat.tasks > 0 && !could_start(tending, job))
            TG_PUSH(&blocked, job);
    }
    for (size_t i = 0; i < TG_MIN(core->queue.lanes.count, (size_t)MOST_LANES); i++) {
        struct job *job = heap_first(&core->queue.lanes.items[i]->by_rank);
        if (could_start(tending, job))
            TG_PUSH(&tending->patient, job);
        else if (estimate_best(job, estimate_kept(job)) >= 0)
            TG_PUSH(&blocked, job);
    }
    if (blocked.count > 0) {
        TG_FOREACH (job, &tending->gangs)
            list_spares(tending, *job);
        evict_for_first(tending, blocked.items, blocked.count);
    }
    TG_ARRAY_FREE(&blocked);
}

/* A member that took the room of a job that waits by choice would be evicted at once. */
static bool leaves_room(const struct tending *tending, const struct berth *berth)
{
    if (tending->patient.count == 0)
        return true;
    struct booking trial = {.share = &berth->share, .node = berth->node, .ends_at = tending->now};
    cluster_book(&tending->core->cluster, &trial);
    size_t left = 0;
    while (left < tending->patient.count && could_start(tending, tending->patient.items[left]))
        left++;
    cluster_release(&tending->core->cluster, &trial);
    return left == tending->patient.count;
}

/* A new member takes the option of those that run. */
static bool seat_beside_fellows(struct seating *seating, const struct job *job, uint32_t role)
{
    const struct cast *cast = seating->cast;
    uint32_t first = cast->roles[role].first_option;
    uint32_t end = first + cast->roles[role].spec.option_count;
    for (const struct attempt *each = job->progress->attempts; each; each = each->next) {
        if (each->remaining.tasks == 0)
            continue;
        uint32_t its_role = cast_role_of(cast, each->shown.range.first);
        seating_note(seating, its_role, each->bookings->node);
        if (its_role == role) {
            first = each->shown.option;
            end = first + 1;
        }
    }
    for (uint32_t option = first; option < end; option++)
        if (seating_add(seating, role, option))
            return true;
    return false;
}

/* Rank 0's attempt, if it is staying, on a class that the job's request has. */
static const struct attempt *find_lead(const struct job *job, size_t *choice)
{
    const struct attempt *lead = gang_lead(job);
    if (lead && attempt_is_evicted(lead))
        return NULL;
    for (*choice = 0; lead && *choice < job->request->choices.count; ++*choice)
        if (job->request->choices.items[*choice].demand.pool == lead->pool)
            return lead;
    return NULL;
}

static bool add_member(struct tending *tending, struct job *job, uint32_t rank)
{
    struct core *core = tending->core;
    size_t choice;
    request_update(job->request, &core->cluster);
    const struct attempt *lead = find_lead(job, &choice);
    if (!lead)
        return false;
    struct outlook outlook = outlook_for(tending, job);
    struct search search = outlook_search(&outlook, choice);
    search.avoid = NULL;
    struct seating seating;
    seating_init(&seating, &core->cluster, &search);
    seating.is_generous = true;
    bool added = seat_beside_fellows(&seating, job, cast_role_of(seating.cast, rank)) &&
                 leaves_room(tending, seating.berths.items);
    if (added) {
        gang_take_member(core, job, rank);
        struct attempt *attempt = gang_open_member(core, job, rank, seating.berths.items,
                                                   &outlook.estimates[choice], tending->now);
        cluster_expect_end(&core->cluster, attempt->bookings,
                           fmax(lead->bookings->ends_at, tending->now));
    }
    seating_fini(&seating);
    return added;
}

static bool is_ready(const struct job *job, uint32_t rank)
{
    const struct retry *retry = job_find_retry(job, rank);
    return retry ? retry->phase == RETRY_READY : ranges_contain(&job->progress->waiting, rank);
}

/* One member for each role that has room. */
static bool grow_once(struct tending *tending, struct job *job)
{
    const struct cast *cast = job->request->cast;
    size_t before = tending->added;
    for (const struct role *role = cast->roles; role < cast->roles + cast->role_count; role++) {
        uint32_t rank = role->first_rank;
        while (rank < role->first_rank + role->spec.most && !is_ready(job, rank))
            rank++;
        if (rank < role->first_rank + role->spec.most && !job->held)
            tending->added += add_member(tending, job, rank);
    }
    return tending->added > before;
}

/* In turns, so that gangs share what is free. */
static void grow(struct tending *tending, bool only_the_starved)
{
    for (bool grew = true; grew && tending->added < MOST_ADDED;) {
        grew = false;
        TG_FOREACH (job, &tending->gangs)
            if (!only_the_starved || !balance_reaches(gang_census(*job).balance, 1))
                grew |= grow_once(tending, *job);
    }
}

void elastic_tend(struct core *core, double now)
{
    struct tending tending = {.core = core, .now = now};
    list_gangs(&tending);
    if (tending.gangs.count > 0 && !room_is_on_its_way(&tending))
        shrink(&tending);
    if (!room_is_on_its_way(&tending)) {
        grow(&tending, true);
        grow(&tending, false);
    }
    if (tending.added >= MOST_ADDED)
        core->wake_at = now;
    TG_ARRAY_FREE(&tending.gangs);
    TG_ARRAY_FREE(&tending.spares);
    TG_ARRAY_FREE(&tending.patient);
}
