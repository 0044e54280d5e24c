/* Events about attempts: results, ends and losses. */
#include "daemon/core/state.h"

#include "common/macros.h"
#include "daemon/core/gang.h"

/* A task that has been on this many nodes when they failed may be what makes them fail. */
enum {
    FATAL_LOSSES = 2
};

static const char node_lost[] = "node_lost";

struct core_retry attempt_next_try(const struct attempt *attempt, uint32_t task, double now)
{
    const struct retry *earlier = job_find_retry(attempt->job, task);
    struct core_retry retry = earlier ? earlier->state : (struct core_retry){.task = task};
    retry.avoid_node = CORE_NO_NODE;
    retry.avoid_pool = 0;
    retry.attempt = attempt->shown.id;
    retry.not_before = now;
    if (attempt->shown.saved_s > 0)
        retry.saved = attempt_saved(attempt, attempt->shown.saved_s);
    return retry;
}

void job_send_round(struct core *core, struct job *job, const struct core_retry *retry,
                    const char *reason)
{
    job_back_off(&core->jobs, job, retry);
    decisions_add(&core->decisions,
                  (struct core_decision){.kind = CORE_RETRY_TASK, .job = job->id, .retry = *retry},
                  reason);
}

static void requeue_evicted(struct core *core, struct attempt *attempt, uint32_t task, double now)
{
    struct core_retry retry = attempt_next_try(attempt, task, now);
    retry.evictions++;
    job_send_round(core, attempt->job, &retry, attempt->shown.eviction.reason);
}

/* Sends a running task round again if it has a try left. */
static bool retry_task(struct core *core, struct attempt *attempt, uint32_t task,
                       enum core_outcome outcome, const char *reason, double now)
{
    struct job *job = attempt->job;
    bool lost = outcome != CORE_TASK_FAILED;
    if (job->gang)
        return gang_retry(core, attempt, lost, reason, now);
    struct core_retry retry = attempt_next_try(attempt, task, now);
    retry.avoid_node = attempt->shown.shares[0].node;
    if (outcome == CORE_TASK_DEVICE_FAULT && attempt->pool)
        retry.avoid_pool = attempt->pool->key;
    if (lost) {
        if (++retry.losses >= FATAL_LOSSES || job->no_rerun)
            return false;
    } else {
        if (retry.failures >= job->retries)
            return false;
        retry.not_before += core_backoff_s(core, retry.failures);
        retry.failures++;
    }
    job_send_round(core, job, &retry, reason);
    return true;
}

static void tally(struct attempt *attempt, enum cost_end end, double run_s)
{
    if (run_s >= 0 && isfinite(run_s)) {
        attempt->tallies[end].tasks++;
        attempt->tallies[end].run_s += run_s + attempt->earlier.work_s;
    }
}

static enum cost_end end_of(enum core_outcome outcome)
{
    switch (outcome) {
    case CORE_TASK_SUCCEEDED:
        return COST_END_DONE;
    case CORE_TASK_FAILED:
        return COST_END_FAILED;
    case CORE_TASK_TIMED_OUT:
        return COST_END_CUT;
    default:
        return COST_END_LOST;
    }
}

enum core_verdict core_task_ended(struct core *core, double now, const struct core_result *result)
{
    struct attempt *attempt = attempts_find(&core->attempts, result->attempt);
    if (!attempt)
        return CORE_IGNORED;
    spread_note_result(core, attempt, result, now);
    struct core_range task = {result->task, 1};
    if (!ranges_contain(&attempt->remaining, result->task)) {
        /* The result of a cancelled task does not count, but its time is a lower bound. */
        if (attempt->shown.stopping && attempt->tallies[COST_END_CUT].tasks == 0)
            tally(attempt, COST_END_CUT, result->run_s);
        return CORE_IGNORED;
    }
    ranges_take(&attempt->remaining, task);

    if (result->outcome == CORE_TASK_EVICTED && attempt_is_evicted(attempt)) {
        attempt->evicted_run_s = result->run_s;
        requeue_evicted(core, attempt, result->task, now);
        if (attempt->job->gang)
            job_settle(core, attempt->job, now);
        return CORE_RETRIED;
    }

    enum cost_end end = end_of(result->outcome);
    tally(attempt, end, result->run_s);
    quarantine_note_result(core, attempt, result, now);
    bool retried = (end == COST_END_FAILED || end == COST_END_LOST) &&
                   retry_task(core, attempt, result->task, result->outcome, result->reason, now);
    if (!retried)
        job_end_tasks(attempt->job, task, end == COST_END_DONE ? CORE_DONE : CORE_FAILED,
                      result->reason);

    /* Most results of an array change nothing about its place in the queue. */
    if (job_outcome(attempt->job) != CORE_QUEUED || attempt->job->gang)
        job_settle(core, attempt->job, now);
    return retried ? CORE_RETRIED : CORE_FINAL;
}

/* Takes the attempt's unreported tasks away from it. If it was lost, any of them may have run, but
 * only the first was running when it was last heard of, so only that one is blamed. */
static void reclaim_tasks(struct core *core, struct attempt *attempt, bool lost, double now)
{
    struct job *job = attempt->job;
    if (lost && attempt->remaining.tasks && !job->no_rerun) {
        struct core_range first = {attempt->remaining.items[0].first, 1};
        ranges_take(&attempt->remaining, first);
        if (!retry_task(core, attempt, first.first, CORE_TASK_LOST, node_lost, now))
            job_write_off(core, job, first, CORE_FAILED, node_lost);
    }
    if (!lost && attempt->remaining.tasks && attempt->shown.saved_s > 0)
        requeue_evicted(core, attempt, ranges_take(&attempt->remaining, attempt->shown.range).first,
                        now);
    TG_FOREACH (tasks, &attempt->remaining) {
        if (lost && job->no_rerun)
            job_write_off(core, job, *tasks, CORE_FAILED, node_lost);
        else
            job_put_back(job, *tasks);
    }
    TG_ARRAY_FREE(&attempt->remaining);
}

void attempt_supersede(struct core *core, struct attempt *attempt, double now)
{
    if (attempt->shown.superseded)
        return;
    attempts_discharge(&core->attempts, attempt, now);
    attempt->shown.superseded = true;
    attempt->shown.stopping = true;
    decisions_add(
        &core->decisions,
        (struct core_decision){.kind = CORE_ATTEMPT_SUPERSEDED, .attempt = &attempt->shown},
        node_lost);
    if (attempt->job) {
        reclaim_tasks(core, attempt, true, now);
        job_settle(core, attempt->job, now);
    }
}

void core_learn(struct core *core, const struct cost_record *record)
{
    core->config.cost->observe(core->config.cost, record);
    overheads_learn(&core->overheads, record);
}

bool core_attempt_ended(struct core *core, double now, const struct core_attempt_end *end)
{
    struct attempt *attempt = attempts_find(&core->attempts, end->attempt);
    if (!attempt)
        return false;
    struct job *job = attempt->job;
    if (job)
        reclaim_tasks(core, attempt, end->lost, now);

    attempt_write_record(attempt, end, now);
    core_learn(core, &attempt->record);
    decisions_add(&core->decisions,
                  (struct core_decision){.kind = CORE_ATTEMPT_CLOSED,
                                         .attempt = &attempt->shown,
                                         .record = &attempt->record},
                  NULL);
    attempts_discharge(&core->attempts, attempt, now);
    attempts_close(&core->attempts, &core->cluster, attempt);
    if (job)
        job_settle(core, job, now);
    return true;
}
