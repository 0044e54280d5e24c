#include "daemon/core/inquiry.h"

#include "common/macros.h"
#include "daemon/core/closure.h"
#include "daemon/core/gang.h"
#include "daemon/core/state.h"

static const struct {
    const char *word;
    const char *sentence;
} reasons[] = {
    [REASON_POLICY] =
        {"policy", "there is room, but other work comes first or it should end sooner elsewhere"},
    [REASON_PRIORITY] = {"priority",
                         "there is room, but a job of higher priority is waiting for it"},
    [REASON_FAIR_SHARE] = {"fair_share",
                           "there is room, but it is held for a user who is behind their share"},
    [REASON_PREEMPTING] = {"preempting", "it starts once the work in its way has been evicted"},
    [REASON_PROMISED] = {"promised", "there is room, but it is kept for a job that is moving in"},
    [REASON_DEADLINE] = {"deadline",
                         "there is room, but it is more likely to be in time elsewhere"},
    [REASON_HEADROOM] = {"headroom",
                         "there is room, but it is kept for jobs whose deadlines are near"},
    [REASON_ENERGY] = {"energy", "there is room, but it takes less energy elsewhere"},
    [REASON_SETUP] =
        {"setup",
         "there is room, but it should end sooner where its files or its model are already"},
    [REASON_LIMIT] = {"limit", "it would pass a limit"},
    [REASON_QUARANTINE] = {"quarantine", "what could run it is in quarantine for failing jobs"},
    [REASON_NODE_RESERVED] = {"node_reserved", "what could run it is reserved for somebody else"},
    [REASON_ARRAY_LIMIT] = {"array_limit", "as many of its tasks run as it allows at once"},
    [REASON_RESERVED] = {"reserved",
                         "there is room, but it is held for a job that has waited too long"},
    [REASON_RESOURCES] = {"resources", "every node that could run it is busy"},
    [REASON_UNAVAILABLE] =
        {"unavailable",
         "the nodes that could run it are disconnected, draining, unhealthy, "
         "closed, in use outside the queue or about to end, or it has just failed there"},
    [REASON_NEVER_FITS] = {"never_fits", "no node of this kind could run it"},
    [REASON_HELD] = {"held", "it is held until it is released"},
    [REASON_DEPENDENCY] = {"dependency", "a job that it comes after has not ended"},
    [REASON_RETRY_BACKOFF] = {"retry_backoff", "it failed a moment ago, and will be tried again"},
    [REASON_GANG_RESTART] = {"gang_restart", "the members of its last run are still stopping"},
    [REASON_ELASTIC] = {"elastic", "its gang runs, and grows only into room that nobody wants"},
    [REASON_NONE] = {NULL, ""},
};

const char *reason_word(enum reason reason)
{
    return reasons[reason].word;
}

const char *reason_sentence(enum reason reason)
{
    return reasons[reason].sentence;
}

bool inquiry_open(struct inquiry *inquiry, struct core *core, uint64_t id, double now)
{
    struct job *job = jobs_find(&core->jobs, id);
    if (!job || job->has_ended)
        return false;
    request_update(job->request, &core->cluster);
    struct estimates *estimates = estimate_afresh(core->config.cost, job, now);
    *inquiry =
        (struct inquiry){core, job, estimates,
                         .outlook = outlook_of(&core->cluster, &core->holds, job, estimates, now)};

    outlook_yield_only_to_older(&inquiry->outlook);
    return true;
}

/* For a job that has no task ready. */
static enum reason reason_outside_queue(const struct job *job)
{
    if (job_tasks(job, CORE_QUEUED) == 0)
        return REASON_NONE;
    if (job->held)
        return REASON_HELD;
    if (job->gang && job_has_live_attempt(job)) {
        struct census census = gang_census(job);
        return gang_is_whole(job, &census) ? REASON_ELASTIC : REASON_GANG_RESTART;
    }
    if (job->parents_left)
        return REASON_DEPENDENCY;
    return job_is_full(job) ? REASON_ARRAY_LIMIT : REASON_RETRY_BACKOFF;
}

struct closure inquiry_closure(const struct inquiry *inquiry, size_t choice)
{
    struct search search = outlook_search(&inquiry->outlook, choice);
    double reserved_until = closure_by_reservation(&inquiry->core->cluster, search);
    double quarantined_until = closure_by_quarantine(&inquiry->core->cluster, search);
    if (reserved_until < quarantined_until)
        return (struct closure){REASON_NODE_RESERVED, reserved_until};
    return (struct closure){isfinite(quarantined_until) ? REASON_QUARANTINE : REASON_UNAVAILABLE,
                            quarantined_until};
}

static enum reason reason_for_held_room(const struct inquiry *inquiry, size_t choice)
{
    struct outlook outlook = inquiry->outlook;
    while (outlook.hold_count && outlook.holds->items[outlook.hold_count - 1]->is_for_share)
        outlook.hold_count--;
    return outlook_obstacle(&outlook, choice) == OBSTACLE_NONE ? REASON_FAIR_SHARE
                                                               : REASON_RESERVED;
}

static bool is_promised(const struct inquiry *inquiry, size_t choice)
{
    struct search search = outlook_search(&inquiry->outlook, choice);
    search.hold_count = 0;
    search.payer = NULL;
    return clearances_are_in_the_way(inquiry->core, &search);
}

static enum reason reason_for_free_room(const struct inquiry *inquiry, size_t choice)
{
    static const enum reason by_ruling[] = {
        [RULING_NONE] = REASON_POLICY,       [RULING_DEADLINE] = REASON_DEADLINE,
        [RULING_HEADROOM] = REASON_HEADROOM, [RULING_ENERGY] = REASON_ENERGY,
        [RULING_SETUP] = REASON_SETUP,
    };
    struct objectives objectives = inquiry->core->objectives;
    if (!objectives_apply(&objectives, inquiry->job))
        return REASON_POLICY;
    return by_ruling[objectives_rule(&objectives, &inquiry->outlook, choice)];
}

enum reason inquiry_reason(const struct inquiry *inquiry, size_t choice)
{
    const struct demand *demand = inquiry_demand(inquiry, choice);
    enum obstacle obstacle = outlook_obstacle(&inquiry->outlook, choice);
    if (obstacle == OBSTACLE_UNAVAILABLE &&
        (!isfinite(inquiry->estimates->items[choice].order_s) ||
         !demand_is_known_to_fit(demand, &inquiry->core->cluster)))
        return REASON_NEVER_FITS;
    if (inquiry->job->seat.tasks == 0)
        return reason_outside_queue(inquiry->job);
    if (clearances_find(&inquiry->core->clearances, inquiry->job->id, choice))
        return REASON_PREEMPTING;
    switch (obstacle) {
    case OBSTACLE_RESERVED:
        return reason_for_held_room(inquiry, choice);
    case OBSTACLE_RESOURCES:
        return is_promised(inquiry, choice) ? REASON_PROMISED : REASON_RESOURCES;
    case OBSTACLE_LIMIT:
        return REASON_LIMIT;
    case OBSTACLE_UNAVAILABLE:
        return inquiry_closure(inquiry, choice).reason;
    default:
        return queue_is_barred(&inquiry->core->queue, inquiry->job, demand->pool)
                   ? REASON_PRIORITY
                   : reason_for_free_room(inquiry, choice);
    }
}

struct core_glance inquiry_glance(const struct inquiry *inquiry)
{
    enum reason reason = REASON_NEVER_FITS;
    if (inquiry->job->seat.tasks == 0) {
        reason = reason_outside_queue(inquiry->job);
    } else {
        for (size_t i = 0; i < inquiry->estimates->count; i++) {
            enum reason here = inquiry_reason(inquiry, i);
            reason = TG_MIN(reason, here);
        }
    }
    int best = estimate_best(inquiry->job, inquiry->estimates);
    return (struct core_glance){
        reasons[reason].word, best < 0 ? NAN : estimate_shown_s(&inquiry->estimates->items[best])};
}

bool core_glance(struct core *core, double now, uint64_t job, struct core_glance *glance)
{
    struct inquiry inquiry;
    if (!inquiry_open(&inquiry, core, job, now))
        return false;
    *glance = inquiry_glance(&inquiry);
    free(inquiry.estimates);
    return true;
}
