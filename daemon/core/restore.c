#include "daemon/core/restore.h"

#include <errno.h>
#include <inttypes.h>

#include "daemon/core/state.h"

void core_restore_lost_node(struct core *core, uint32_t node)
{
    struct node *known = cluster_find(&core->cluster, node);
    if (known)
        nodes_mark_lost(&core->cluster, known);
}

int core_restore_job(struct core *core, const struct core_job *job, struct tg_error *err)
{
    bool orphaned; /* then the job's own end was stored with its parent's */
    return job_admit(core, job, &orphaned, err) ? 0 : -1;
}

void core_restore_ended(struct core *core, uint64_t job, struct core_range tasks,
                        enum core_state state, const char *reason)
{
    struct job *known = jobs_find(&core->jobs, job);
    if (!known)
        return;
    for (struct core_range taken = job_take_fresh(known, tasks); taken.count;
         taken = job_take_fresh(known, tasks))
        job_end_tasks(known, taken, state, reason);
}

void core_restore_retry(struct core *core, uint64_t job, const struct core_retry *retry)
{
    struct job *known = jobs_find(&core->jobs, job);
    if (known && job_take_fresh(known, (struct core_range){retry->task, 1}).count)
        job_back_off(&core->jobs, known, retry);
}

/* A task leaves a current attempt only by ending or by going wrong in it. So the rest are its own:
 * those that never went wrong, and one that last did so in an earlier attempt. */
static void claim_tasks(struct core *core, struct attempt *attempt)
{
    struct job *job = attempt->job;
    struct core_range range = attempt->shown.range;
    for (struct core_range taken = job_take_fresh(job, range); taken.count;
         taken = job_take_fresh(job, range))
        ranges_add(&attempt->remaining, taken);

    struct retry *retry = range.count == 1 ? job_find_retry(job, range.first) : NULL;
    if (retry && retry->phase != RETRY_RUNNING && retry->state.attempt < attempt->shown.id) {
        job_take_retry(&core->jobs, retry);
        ranges_add(&attempt->remaining, range);
    }
}

static int check_attempt(const struct core *core, const struct core_attempt *attempt,
                         struct tg_error *err)
{
    if (attempts_find(&core->attempts, attempt->id) || attempt->share_count == 0)
        return tg_fail(err, EINVAL, "attempt %" PRIu64 " is stored twice, or without a node",
                       attempt->id);
    for (size_t i = 0; i < attempt->share_count; i++)
        if (!cluster_find(&core->cluster, attempt->shares[i].node))
            return tg_fail(err, EINVAL,
                           "attempt %" PRIu64 " is on node %" PRIu32 ", which is unknown",
                           attempt->id, attempt->shares[i].node);
    return 0;
}

int core_restore_attempt(struct core *core, const struct core_attempt *attempt, uint32_t succeeded,
                         double run_s, struct tg_error *err)
{
    if (check_attempt(core, attempt, err) < 0)
        return -1;
    struct placement placement = {0};
    for (size_t i = 0; i < attempt->share_count; i++)
        placement_add(&placement, cluster_find(&core->cluster, attempt->shares[i].node),
                      &attempt->shares[i]);

    struct core_attempt shown = *attempt;
    shown.stopping |= shown.superseded;
    shown.estimate = estimate_none;
    double ends_at = shown.started_at + fmax(shown.predicted_s, 0) * shown.range.count;
    struct job *job = jobs_find(&core->jobs, attempt->job);
    struct attempt *restored =
        attempts_open(&core->attempts, &core->cluster, job, &shown, placement, ends_at);
    restored->tallies[COST_END_DONE] = (struct tally){succeeded, run_s};
    spread_watch(core, restored);
    attempt_announce(restored, core->config.cost);
    if (job) {
        job->seat.waiting_since = fmax(job->seat.waiting_since, shown.started_at);
        if (!shown.stopping)
            claim_tasks(core, restored);
        attempt_resume(core, restored, shown.started_at);
    }
    return 0;
}

void core_restore_finish(struct core *core, double now)
{
    struct job *job;
    struct job *next;
    HASH_ITER (hh, core->jobs.table, job, next) {
        job->has_ended = job_outcome(job) != CORE_QUEUED;
        job->request->account->jobs -= job->has_ended;
        job_settle(core, job, now);
    }
    core_resume(core, now);
}
