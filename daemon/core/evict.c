/* Evicting an attempt, and keeping count of the work that checkpoints hold. */
#include "daemon/core/state.h"

#include <stdio.h>

void attempt_evict(struct core *core, struct attempt *attempt, const char *reason, uint64_t for_job,
                   double now)
{
    if (attempt->shown.stopping || attempt_is_evicted(attempt))
        return;
    struct core_eviction *eviction = &attempt->shown.eviction;
    *eviction = (struct core_eviction){.for_job = for_job, .at = now};
    snprintf(eviction->reason, sizeof eviction->reason, "%s", reason);
    attempts_unlist_movable(&core->attempts, attempt);
    decisions_add(&core->decisions,
                  (struct core_decision){.kind = CORE_EVICT_ATTEMPT, .attempt = &attempt->shown},
                  reason);
}

void attempt_resume(struct core *core, struct attempt *attempt, double now)
{
    struct job *job = attempt->job;
    if (!job->checkpoints)
        return;
    const struct retry *retry = job_find_retry(job, attempt->shown.range.first);
    if (retry && attempt->remaining.tasks > 0)
        attempt->earlier = retry->state.saved;
    attempt->shown.resumes_after_s = attempt->earlier.ran_s;

    request_update(job->request, &core->cluster);
    int choice = attempt_choice(attempt);
    if (choice < 0)
        return;
    if (attempt->earlier.ran_s > 0) {
        struct estimates *whole = estimate_whole(core->config.cost, job, now);
        attempt->earlier.work_s = estimate_work_s(job, whole, &attempt->earlier, (size_t)choice);
        free(whole);
    }
    attempt->earlier.work_on = estimate_place(job, (size_t)choice);
}

struct core_saved attempt_saved(const struct attempt *attempt, double run_s)
{
    struct core_saved saved = attempt->earlier;
    saved.ran_s += run_s;
    saved.work_s += run_s;
    return saved;
}

bool core_task_saved(struct core *core, uint64_t attempt, uint32_t task, double run_s)
{
    struct attempt *known = attempts_find(&core->attempts, attempt);
    if (!known || !ranges_contain(&known->remaining, task) || !known->job->checkpoints ||
        !isfinite(run_s) || run_s <= known->shown.saved_s)
        return false;
    known->shown.saved_s = run_s;
    return true;
}
