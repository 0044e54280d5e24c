#include "daemon/core/inspect.h"

#include "common/compare.h"
#include "daemon/core/state.h"

size_t core_node_count(const struct core *core)
{
    return core->cluster.nodes.count;
}

uint32_t core_node_id(const struct core *core, size_t index)
{
    return core->cluster.nodes.items[index]->spec.id;
}

bool core_node_status(const struct core *core, uint32_t node, struct core_node_status *status)
{
    const struct node *known = cluster_find(&core->cluster, node);
    if (!known)
        return false;
    *status = (struct core_node_status){
        .node = &known->spec,
        .connected = known->connected,
        .lost = known->lost,
        .heard_at = known->heard_at,
        .booked_cpu_milli = (uint32_t)known->booked_cpu_milli,
        .booked_memory_bytes = known->booked_memory_bytes,
        .attempt_count = known->booking_count,
    };
    TG_FOREACH (device, &known->devices)
        if ((*device)->spec)
            status->booked_device_milli[(*device)->spec - known->spec.devices] =
                (*device)->booked_milli;
    return true;
}

static struct core_open_attempt open_attempt(const struct attempt *attempt)
{
    return (struct core_open_attempt){&attempt->shown, attempt->remaining.items,
                                      attempt->remaining.count};
}

bool core_find_attempt(const struct core *core, uint64_t attempt, struct core_open_attempt *found)
{
    const struct attempt *known = attempts_find(&core->attempts, attempt);
    if (known)
        *found = open_attempt(known);
    return known != NULL;
}

struct core_open_attempt *core_node_attempts(const struct core *core, uint32_t node, size_t *count)
{
    TG_ARRAY(struct core_open_attempt) list = {0};
    const struct node *known = cluster_find(&core->cluster, node);
    for (const struct booking *booking = known ? known->bookings : NULL; booking;
         booking = booking->next)
        TG_PUSH(&list, open_attempt(attempts_find(&core->attempts, booking->attempt)));
    *count = list.count;
    return list.items;
}

struct core_open_attempt *core_job_attempts(const struct core *core, uint64_t job, size_t *count)
{
    TG_ARRAY(struct core_open_attempt) list = {0};
    const struct job *known = jobs_find(&core->jobs, job);
    const struct attempt *attempt = known && known->progress ? known->progress->attempts : NULL;
    for (; attempt; attempt = attempt->next)
        TG_PUSH(&list, open_attempt(attempt));
    *count = list.count;
    return list.items;
}

core_job_ids core_running_jobs(const struct core *core)
{
    core_job_ids jobs = {0};
    const struct heap *open = &core->attempts.by_revision; /* An array reads faster than a list. */
    for (size_t i = 0; i < open->count; i++) {
        const struct attempt *attempt = open->items[i];
        if (attempt->remaining.tasks > 0)
            TG_PUSH(&jobs, attempt->shown.job);
    }
    if (jobs.count == 0)
        return jobs;
    qsort(jobs.items, jobs.count, sizeof *jobs.items, tg_compare_u64);
    size_t kept = 1;
    for (size_t i = 1; i < jobs.count; i++)
        if (jobs.items[i] != jobs.items[kept - 1])
            jobs.items[kept++] = jobs.items[i];
    jobs.count = kept;
    return jobs;
}

size_t core_job_count(const struct core *core)
{
    size_t count = 0;
    TG_FOREACH (user, &core->accounts.users)
        count += (*user)->jobs;
    return count;
}

bool core_job_tasks(const struct core *core, uint64_t job, uint32_t counts[CORE_STATES])
{
    const struct job *known = jobs_find(&core->jobs, job);
    if (!known || known->has_ended)
        return false;
    for (enum core_state state = CORE_QUEUED; state < CORE_STATES; state++)
        counts[state] = job_tasks(known, state);
    return true;
}

bool core_runs_in_held_room(const struct core *core, uint64_t job)
{
    const struct job *known = jobs_find(&core->jobs, job);
    const struct attempt *attempt = known && known->progress ? known->progress->attempts : NULL;
    for (; attempt; attempt = attempt->next) {
        const struct node *node = attempt->bookings->node;
        TG_FOREACH (hold, &core->holds)
            if ((*hold)->job != job &&
                ((*hold)->node ? (*hold)->node == node : !!node_member(node, (*hold)->demand.pool)))
                return true;
    }
    return false;
}
