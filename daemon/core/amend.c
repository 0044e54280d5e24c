/* Events that change a job after its submission. */
#include "daemon/core/state.h"

bool core_update_job(struct core *core, double now, uint64_t job, const struct core_update *update)
{
    struct job *known = jobs_find(&core->jobs, job);
    if (!known || known->has_ended)
        return false;

    /* It keeps the time that it has waited. */
    queue_remove(&core->queue, known);
    known->standing = job_standing(update->priority, update->priority_is_global);
    known->time_limit_s = update->time_limit_s > 0 ? update->time_limit_s : INFINITY;
    struct ranking ranking = core_ranking(core, now);
    queue_sync(&core->queue, known, &ranking);
    return true;
}

bool core_retry_tasks(struct core *core, double now, uint64_t job, const struct core_range *ranges,
                      size_t count)
{
    struct job *known = jobs_find(&core->jobs, job);
    if (!known)
        return false;
    for (size_t i = 0; i < count; i++)
        job_reopen_failed(known, ranges[i]);
    if (known->has_ended) {
        known->has_ended = false;
        known->request->account->jobs++;
        known->progress->dependants.count = 0; /* they were cancelled */
    }
    if (known->seat.tasks == 0)
        known->seat.waiting_since = now;
    job_settle(core, known, now);
    return true;
}
