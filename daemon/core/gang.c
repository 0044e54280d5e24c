/* What becomes of a gang when its members end. */
#include "daemon/core/gang.h"

#include "common/macros.h"
#include "daemon/core/inspect.h"

static const char broken[] = "gang_broken";

static const struct cast *cast_of(const struct job *job)
{
    return job->request->cast;
}

struct census gang_census(const struct job *job)
{
    struct census census = {.has_lead = job->gang->ends[0] == CORE_DONE};
    const struct attempt *attempt = job->progress ? job->progress->attempts : NULL;
    for (; attempt; attempt = attempt->next) {
        if (attempt->remaining.tasks == 0)
            continue;
        census.roles[cast_role_of(cast_of(job), attempt->shown.range.first)].running++;
        census.running++;
        census.evicted += attempt_is_evicted(attempt);
        census.has_lead |= attempt->shown.range.first == 0;
        balance_add(&census.balance, attempt->shown.shares);
    }
    for (uint32_t rank = 0; rank < job->task_count && job_tasks(job, CORE_DONE); rank++)
        census.roles[cast_role_of(cast_of(job), rank)].done += job->gang->ends[rank] == CORE_DONE;
    return census;
}

const struct attempt *gang_lead(const struct job *job)
{
    const struct attempt *lead = job->progress->attempts;
    while (lead && (lead->shown.range.first != 0 || lead->remaining.tasks == 0))
        lead = lead->next;
    return lead;
}

bool gang_is_whole(const struct job *job, const struct census *census)
{
    const struct cast *cast = cast_of(job);
    for (uint32_t role = 0; role < cast->role_count; role++)
        if (census->roles[role].running + census->roles[role].done < cast->roles[role].spec.least)
            return false;
    return census->has_lead;
}

/* A task ends once, so those that start a gang cannot do so again after one of them has. */
static bool can_start_again(const struct job *job)
{
    const struct cast *cast = cast_of(job);
    for (const struct role *role = cast->roles; role < cast->roles + cast->role_count; role++)
        for (uint32_t i = 0; i < role->spec.least; i++)
            if (job->gang->ends[role->first_rank + i] != CORE_QUEUED)
                return false;
    return job_tasks(job, CORE_FAILED) == 0;
}

/* Elastic members serve the others, if there are others. The gang must be whole. */
static bool has_done_its_work(const struct job *job, const struct census *census)
{
    const struct cast *cast = cast_of(job);
    for (uint32_t role = 0; role < cast->role_count; role++)
        if (census->roles[role].running > 0 &&
            (role == 0 || !role_is_elastic(&cast->roles[role]) || role_is_elastic(cast->roles)))
            return false;
    return true;
}

/* Stops a member, whose task waits again. */
static void recall(struct core *core, struct attempt *attempt, const char *reason)
{
    if (attempt->shown.stopping)
        return;
    attempt->shown.stopping = true;
    if (ranges_take(&attempt->remaining, attempt->shown.range).count)
        job_put_back(attempt->job, attempt->shown.range);
    decisions_add(&core->decisions,
                  (struct core_decision){.kind = CORE_STOP_ATTEMPT, .attempt = &attempt->shown},
                  reason);
}

/* Those that are being evicted are left the time to save their work. */
static void break_up(struct core *core, struct job *job)
{
    for (struct attempt *attempt = job->progress->attempts; attempt; attempt = attempt->next)
        if (attempt->remaining.tasks && !attempt_is_evicted(attempt))
            recall(core, attempt, broken);
}

bool gang_take_member(struct core *core, struct job *job, uint32_t rank)
{
    struct retry *retry = job_find_retry(job, rank);
    if (!retry)
        return job_take_fresh(job, (struct core_range){rank, 1}).count > 0;
    if (retry->phase == RETRY_RUNNING)
        return false;
    job_take_retry(&core->jobs, retry);
    return true;
}

static void disband(struct core *core, struct job *job, enum core_state state, const char *reason)
{
    for (struct attempt *attempt = job->progress->attempts; attempt; attempt = attempt->next)
        if (attempt->remaining.tasks)
            recall(core, attempt, reason);
    for (uint32_t rank = 0; rank < job->task_count; rank++)
        if (gang_take_member(core, job, rank))
            job_write_off(core, job, (struct core_range){rank, 1}, state, reason);
}

void gang_review(struct core *core, struct job *job)
{
    if (!job->progress || job_outcome(job) != CORE_QUEUED)
        return;
    struct census census = gang_census(job);
    if (!gang_is_whole(job, &census)) {
        if (can_start_again(job))
            break_up(core, job);
        else
            disband(core, job, CORE_CANCELLED, broken);
    } else if (has_done_its_work(job, &census)) {
        disband(core, job, CORE_DONE, "not_needed");
    } else if (job_tasks(job, CORE_QUEUED) + census.running > cast_least_members(cast_of(job)) &&
               !job->gang->is_listed) {
        job->gang->is_listed = true;
        TG_PUSH(&core->elastic, job->id);
    }
}

/* Members tend to notice that a fellow has gone, and fail, before its node counts as lost. */
static const struct node *silent_node(const struct job *job)
{
    for (const struct attempt *attempt = job->progress->attempts; attempt; attempt = attempt->next)
        if (attempt->remaining.tasks && !attempt->bookings->node->connected)
            return attempt->bookings->node;
    return NULL;
}

/* Counts one more mishap against a task. False if it has had too many. */
static bool charge(const struct core *core, const struct job *job, struct core_retry *retry,
                   bool is_free)
{
    if (is_free) {
        retry->not_before += retry->losses ? core_backoff_s(core, retry->losses - 1) : 0;
        retry->losses++;
        return true;
    }
    retry->not_before += core_backoff_s(core, retry->failures);
    return retry->failures++ < job->retries;
}

bool gang_retry(struct core *core, struct attempt *attempt, bool lost, const char *reason,
                double now)
{
    struct job *job = attempt->job;
    uint32_t rank = attempt->shown.range.first;
    struct census census = gang_census(job);
    bool is_vital = !gang_is_whole(job, &census);
    const struct node *silent = is_vital && !lost ? silent_node(job) : NULL;
    lost |= silent != NULL;
    if ((is_vital && !can_start_again(job)) || (lost && job->no_rerun))
        return false;

    const struct attempt *lead = is_vital ? gang_lead(job) : NULL;
    struct core_retry retry = attempt_next_try(lead ? lead : attempt, is_vital ? 0 : rank, now);
    retry.avoid_node = silent ? silent->spec.id : attempt->shown.shares->node;
    retry.attempt = attempt->shown.id;

    /* A gang may be what makes nodes fail, so only its first loss is free. */
    if (!charge(core, job, &retry, lost && (!is_vital || retry.losses == 0)))
        return false;
    if (is_vital) {
        job_put_back(job, attempt->shown.range);
        for (struct attempt *each = job->progress->attempts; each; each = each->next)
            recall(core, each, broken);
        gang_take_member(core, job, 0);
    }
    job_send_round(core, job, &retry, reason);
    return true;
}

bool core_find_gang(const struct core *core, uint64_t job, struct core_gang *gang)
{
    const struct job *known = jobs_find(&core->jobs, job);
    if (!known || !known->gang)
        return false;
    struct census census = gang_census(known);
    for (size_t role = 0; role < CORE_MAX_OPTIONS; role++)
        gang->running[role] = census.roles[role].running;
    gang->threads = census.balance.threads;
    gang->multiprocessors = census.balance.multiprocessors;
    return true;
}
