/* allocations.c - the daemon's allocations, as Slurm's listings and its own nodes show them.
 */
#include "daemon/server/slurm/state.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/log.h"
#include "common/macros.h"
#include "common/units.h"
#include "daemon/server/departures.h"
#include "daemon/server/slurm/passes.h"

enum {
    MOST_DOUBLINGS = 6
};

void slurm_back_off(struct slurm *slurm, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(slurm->setback.message, sizeof slurm->setback.message, format, arguments);
    va_end(arguments);
    slurm->setback.code = EIO;

    double pause_s = ldexp(slurm->settings->poll_s, (int)TG_MIN(slurm->failures, MOST_DOUBLINGS));
    slurm->failures++;
    slurm->submit_at = scheduler_now(slurm->scheduler) + pause_s;
    tg_log_warning("%s; Slurm is not asked again for %s", slurm->setback.message,
                   tg_duration_text(pause_s).text);
}

struct allocation *allocations_find(const struct slurm *slurm, uint64_t id)
{
    TG_FOREACH (allocation, &slurm->allocations)
        if (allocation->job.id == id)
            return allocation;
    return NULL;
}

static struct allocation *find_by_node(const struct slurm *slurm, const char *node)
{
    TG_FOREACH (allocation, &slurm->allocations)
        if (strcmp(allocation->node, node) == 0)
            return allocation;
    return NULL;
}

struct allocation *allocations_add(struct slurm *slurm, const struct slurm_job *job)
{
    struct allocation allocation = {.job = *job};
    snprintf(allocation.node, sizeof allocation.node, SLURM_NODE_PREFIX "%" PRIu64, job->id);
    size_t index = slurm->allocations.count;
    while (index > 0 && slurm->allocations.items[index - 1].job.id > job->id)
        index--;
    TG_INSERT(&slurm->allocations, index, allocation);
    return &slurm->allocations.items[index];
}

uint32_t allocations_coming(const struct slurm *slurm)
{
    uint32_t count = 0;
    TG_FOREACH (allocation, &slurm->allocations)
        count += allocation_is_coming(allocation);
    return count;
}

static void note_node(struct slurm *slurm, struct allocation *allocation, const struct node *node)
{
    if (node->has_worked && !allocation->has_worked)
        slurm->failures = 0;
    allocation->has_joined = true;
    allocation->has_worked |= node->has_worked;
    allocation->nodeless_since = 0;
}

void allocations_match_nodes(struct slurm *slurm)
{
    TG_FOREACH (allocation, &slurm->allocations) {
        const struct node *node = node_by_name(&slurm->scheduler->nodes, allocation->node);
        if (node)
            note_node(slurm, allocation, node);
        else if (slurm_job_is_running(&allocation->job) && allocation->nodeless_since == 0)
            allocation->nodeless_since = scheduler_now(slurm->scheduler);
    }
}

void slurm_note_departure(struct slurm *slurm, const struct node *node)
{
    struct allocation *allocation = slurm ? find_by_node(slurm, node->name) : NULL;
    if (!allocation)
        return;
    note_node(slurm, allocation, node);
    if (!allocation->has_worked && slurm->needed > 0)
        slurm_back_off(slurm, "allocation %" PRIu64 " ran none of the jobs that wait",
                       allocation->job.id);
}

static void end_allocation(struct slurm *slurm, struct allocation *allocation, const char *state)
{
    struct node *node = node_by_name(&slurm->scheduler->nodes, allocation->node);
    if (node)
        departures_remove(slurm->scheduler, node, "its allocation has ended");
    else if (allocation_is_coming(allocation))
        slurm_back_off(slurm,
                       "allocation %" PRIu64 " ended (%s) before its agent joined; "
                       "--slurm-arg=--output=FILE keeps what it prints",
                       allocation->job.id, state);
}

static const struct slurm_job *find_listed(const slurm_jobs *jobs, uint64_t id)
{
    TG_FOREACH (job, jobs)
        if (job->id == id)
            return job;
    return NULL;
}

static bool is_alive(const void *context, const char *node)
{
    return find_by_node(context, node) != NULL;
}

void allocations_match_listing(struct slurm *slurm, const slurm_jobs *jobs)
{
    for (size_t i = slurm->allocations.count; i-- > 0;) {
        struct allocation *allocation = &slurm->allocations.items[i];
        const struct slurm_job *job = find_listed(jobs, allocation->job.id);
        if (job && !slurm_job_has_ended(job)) {
            allocation->job = *job;
            continue;
        }
        end_allocation(slurm, allocation, job ? job->state : "no longer listed");
        TG_REMOVE(&slurm->allocations, i);
    }
    TG_FOREACH (job, jobs) {
        if (slurm_job_has_ended(job) || allocations_find(slurm, job->id))
            continue;
        tg_log_info("found allocation %" PRIu64 ", which is %s", job->id, job->state);
        allocations_add(slurm, job);
    }
    slurm_passes_sweep(slurm->scheduler, is_alive, slurm);
}
