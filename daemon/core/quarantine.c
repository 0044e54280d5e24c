/* Quarantine for nodes and devices that keep failing jobs.
 *
 * Most failures are the job's own. So one counts against the place only if the node owned up to a
 * fault, or once the same job has gone on to succeed somewhere else. A success in the place clears
 * its record. One job's word counts for little after the first time, a job can help to close only
 * one place, and at most half of the nodes, or of one type of device, are ever closed. */
#include "daemon/core/state.h"

#include "common/macros.h"

enum {
    FIRST_POINTS = 4, /* for a job's first failure that is upheld; the others get 1 */
    GUILTY_POINTS = 12,
    MOST_DOUBLINGS = 5,
    MOST_ACCUSED = 16, /* by one job, at a time */
};

static struct suspect *suspect_at(struct site site)
{
    return site.device ? &site.device->suspect : &site.node->suspect;
}

static struct complaint *find_complaint(struct suspect *suspect, uint64_t job)
{
    for (uint32_t i = 0; i < suspect->complaint_count; i++)
        if (suspect->complaints[i].job == job)
            return &suspect->complaints[i];
    return NULL;
}

/* A full record gives up its oldest complaint that was not upheld. Few can have been. */
static struct complaint *add_complaint(struct suspect *suspect, uint64_t job)
{
    struct complaint *complaints = suspect->complaints;
    if (suspect->complaint_count == SUSPECT_JOBS) {
        uint32_t weakest = 0;
        while (weakest < SUSPECT_JOBS - 1 && complaints[weakest].upheld)
            weakest++;
        memmove(&complaints[weakest], &complaints[weakest + 1],
                (--suspect->complaint_count - weakest) * sizeof *complaints);
    }
    complaints[suspect->complaint_count] = (struct complaint){.job = job};
    return &complaints[suspect->complaint_count++];
}

static bool is_guilty(const struct core *core, const struct suspect *suspect, struct site site)
{
    uint32_t points = 0;
    for (uint32_t i = 0; i < suspect->complaint_count; i++) {
        const struct complaint *complaint = &suspect->complaints[i];
        const struct job *job = jobs_find(&core->jobs, complaint->job);
        const struct site *closed = job && job->progress ? &job->progress->closed : NULL;
        bool is_spent = closed && closed->node && !site_equals(*closed, site);
        if (complaint->upheld && !is_spent)
            points += FIRST_POINTS + complaint->upheld - 1;
    }
    return points >= GUILTY_POINTS;
}

static bool is_of_a_kind(struct site site, struct site other)
{
    if (!site.device || !other.device)
        return site.device == other.device;
    return strcmp(site.device->pool->type, other.device->pool->type) == 0;
}

static bool can_be_spared(const struct core *core, struct site site)
{
    const struct cluster *cluster = &core->cluster;
    size_t all = site.device ? cluster_capacity(cluster, site.device->pool->type) / SHAPE_WHOLE
                             : HASH_COUNT(cluster->by_id);
    size_t closed = 1;
    TG_FOREACH (other, &cluster->quarantined)
        closed += is_of_a_kind(site, *other);
    return 2 * closed <= all;
}

static void judge(struct core *core, struct site site, double now)
{
    struct suspect *suspect = suspect_at(site);
    if (!is_guilty(core, suspect, site) || !can_be_spared(core, site))
        return;
    for (uint32_t i = 0; i < suspect->complaint_count; i++) {
        struct job *job = jobs_find(&core->jobs, suspect->complaints[i].job);
        if (job && suspect->complaints[i].upheld && !job_progress(job)->closed.node)
            job->progress->closed = site;
    }
    uint32_t doublings = TG_MIN(suspect->quarantines, (uint32_t)MOST_DOUBLINGS);
    *suspect = (struct suspect){
        .quarantines = suspect->quarantines + 1,
        .until = now + ldexp(core->config.quarantine_s, (int)doublings),
    };
    TG_PUSH(&core->cluster.quarantined, site);
    cluster_node_changed(&core->cluster, site.node);
    decisions_add(&core->decisions,
                  (struct core_decision){.kind = CORE_QUARANTINED,
                                         .node = site.node->spec.id,
                                         .device = site.device ? site.device->name : NULL},
                  NULL);
}

static void remember_accused(struct progress *progress, struct site site)
{
    TG_FOREACH (known, &progress->accused)
        if (site_equals(*known, site))
            return;
    if (progress->accused.count == MOST_ACCUSED)
        TG_REMOVE(&progress->accused, 0);
    TG_PUSH(&progress->accused, site);
}

static void accuse(struct core *core, struct site site, const struct attempt *attempt,
                   bool is_admitted, double now)
{
    struct suspect *suspect = suspect_at(site);
    struct complaint *complaint = find_complaint(suspect, attempt->shown.job);
    if (suspect->until > 0 || (complaint && complaint->attempt == attempt->shown.id))
        return;
    if (!complaint)
        complaint = add_complaint(suspect, attempt->shown.job);
    complaint->attempt = attempt->shown.id;
    complaint->failures++;
    remember_accused(attempt->job->progress, site);
    if (is_admitted) {
        complaint->upheld++;
        judge(core, site, now);
    }
}

/* Each success of a job upholds one of its failures in each other place. */
static void uphold(struct core *core, const struct job *job, double now)
{
    TG_FOREACH (site, &job->progress->accused) {
        struct complaint *complaint = find_complaint(suspect_at(*site), job->id);
        if (complaint && complaint->upheld < complaint->failures) {
            complaint->upheld++;
            judge(core, *site, now);
        }
    }
}

static void acquit(struct suspect *suspect)
{
    suspect->complaint_count = 0;
    suspect->quarantines = 0;
}

void quarantine_note_result(struct core *core, const struct attempt *attempt,
                            const struct core_result *result, double now)
{
    enum core_outcome outcome = result->outcome;
    if (core->config.quarantine_s == 0 || outcome == CORE_TASK_TIMED_OUT ||
        outcome == CORE_TASK_EVICTED || result->spares_node)
        return;
    /* When one member of a gang goes wrong, the others fail through no fault of their nodes. */
    if (attempt->job->gang && outcome == CORE_TASK_FAILED)
        return;
    const struct core_share *share = attempt->shown.shares;
    struct node *node = attempt->bookings->node;
    if (outcome == CORE_TASK_SUCCEEDED) {
        acquit(&node->suspect);
        for (size_t i = 0; i < share->device_count; i++)
            acquit(&share_device(share, i)->suspect);
        uphold(core, attempt->job, now);
    } else if (outcome == CORE_TASK_LOST || share->device_count == 0) {
        accuse(core, (struct site){node, NULL}, attempt, outcome != CORE_TASK_FAILED, now);
    } else {
        for (size_t i = 0; i < share->device_count; i++)
            if (share_device(share, i)->spec)
                accuse(core, (struct site){node, share_device(share, i)}, attempt,
                       outcome != CORE_TASK_FAILED, now);
    }
}

static void lift(struct cluster *cluster, size_t index)
{
    struct site site = cluster->quarantined.items[index];
    TG_REMOVE(&cluster->quarantined, index);
    suspect_at(site)->until = 0;
    cluster_node_changed(cluster, site.node);
}

void quarantines_expire(struct core *core, double now)
{
    for (size_t i = core->cluster.quarantined.count; i-- > 0;) {
        double until = suspect_at(core->cluster.quarantined.items[i])->until;
        if (until <= now)
            lift(&core->cluster, i);
        else
            core->wake_at = fmin(core->wake_at, until);
    }
}

void core_pardon_node(struct core *core, uint32_t node)
{
    struct node *known = cluster_find(&core->cluster, node);
    if (!known)
        return;
    for (size_t i = core->cluster.quarantined.count; i-- > 0;)
        if (core->cluster.quarantined.items[i].node == known)
            lift(&core->cluster, i);
    acquit(&known->suspect);
    TG_FOREACH (device, &known->devices)
        acquit(&(*device)->suspect);
}

double core_quarantined_until(const struct core *core, uint32_t node, const char *device)
{
    TG_FOREACH (site, &core->cluster.quarantined) {
        bool is_named = site->device && device ? strcmp(site->device->name, device) == 0
                                               : !site->device && !device;
        if (site->node->spec.id == node && is_named)
            return suspect_at(*site)->until;
    }
    return 0;
}
