#include "daemon/core/state.h"

#include <math.h>

#include "common/macros.h"

struct core_config core_default_config(void)
{
    return (struct core_config){
        .first_attempt_id = 1,
        .node_timeout_s = 60,
        .wait_bound_s = 24 * 3600,
        .backoff_s = 1,
        .max_backoff_s = 60,
        .move_cost_s = 120,
        .share_tolerance = 0.03,
        .refresh_jobs = 16,
    };
}

const char *core_state_name(enum core_state state)
{
    static const char *const names[] = {"queued", "running", "done", "failed", "cancelled"};
    return names[state];
}

struct core *core_create(const struct core_config *config)
{
    struct core *core = TG_NEW(struct core);
    core->config = *config;
    core->attempts.next_id = config->first_attempt_id;
    core->holds.trust_estimates = config->backfill_on_estimates;
    core->accounts.half_life_s = config->share_half_life_s;
    core->cluster.placement = config->placement;
    core->objectives = (struct objectives){
        .energy_weight = config->energy_weight,
        .headroom = config->deadline_headroom,
        .clearances = &core->clearances,
        .overheads = &core->overheads,
        .queue = &core->queue,
    };
    core->serving_since = -INFINITY;
    core->wake_at = INFINITY;
    return core;
}

void core_destroy(struct core *core)
{
    if (!core)
        return;
    clearances_drop_all(core);
    guard_drop_all(core);
    while (core->attempts.table)
        attempts_close(&core->attempts, &core->cluster, core->attempts.table);
    while (core->jobs.table)
        job_forget(core, core->jobs.table);

    attempts_fini(&core->attempts);
    TG_ARRAY_FREE(&core->due);
    overheads_fini(&core->overheads);
    view_fini(&core->view);
    queue_fini(&core->queue);
    cluster_fini(&core->cluster);
    accounts_fini(&core->accounts);
    TG_ARRAY_FREE(&core->fairness.least);
    TG_ARRAY_FREE(&core->jobs.backing_off);
    TG_ARRAY_FREE(&core->holds);
    TG_ARRAY_FREE(&core->stragglers.watched);
    TG_ARRAY_FREE(&core->elastic);
    TG_ARRAY_FREE(&core->decisions.list);
    free(core);
}

struct ranking core_ranking(const struct core *core, double now)
{
    return (struct ranking){&core->cluster, core->config.cost, core->config.policy->order, now};
}

struct view_source core_view_source(struct core *core, double now)
{
    return (struct view_source){
        .queue = &core->queue,
        .cluster = &core->cluster,
        .holds = &core->holds,
        .objectives = &core->objectives,
        .cost = core->config.cost,
        .now = now,
        .wait_bound_s = core->config.wait_bound_s,
        .most_usage = INFINITY,
        .window = core->config.policy->window,
        .refreshes = core->config.refresh_jobs,
    };
}

struct outlook core_outlook(struct core *core, struct job *job, double now)
{
    request_update(job->request, &core->cluster);
    const struct estimates *estimates = estimate_current(core->config.cost, job, now);
    return outlook_of(&core->cluster, &core->holds, job, estimates, now);
}

double core_backoff_s(const struct core *core, uint32_t times_before)
{
    double doubled_s = ldexp(core->config.backoff_s, (int)TG_MIN(times_before, 32U));
    return fmin(doubled_s, core->config.max_backoff_s);
}

void core_set_policy(struct core *core, double now, struct policy *policy)
{
    core->config.policy = policy;
    guard_drop_all(core);
    struct ranking ranking = core_ranking(core, now);
    TG_FOREACH (job, &core->queue.jobs)
        queue_sync(&core->queue, *job, &ranking);
}

bool core_next_decision(struct core *core, struct core_decision *decision)
{
    if (decisions_take(&core->decisions, decision))
        return true;
    attempts_free_closed(&core->attempts);
    return false;
}

double core_next_wake(const struct core *core)
{
    return fmin(core->wake_at, fmin(jobs_next_due(&core->jobs), nodes_next_loss(core)));
}
