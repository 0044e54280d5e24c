#include "tests/unit/core/ledger.h"

#include <assert.h>

#include "common/macros.h"
#include "daemon/core/restore.h"
#include "tests/unit/core/gang_rig.h"

void ledger_fini(struct ledger *ledger)
{
    TG_ARRAY_FREE(&ledger->jobs);
    TG_ARRAY_FREE(&ledger->open);
    TG_ARRAY_FREE(&ledger->records);
    tg_arena_fini(&ledger->arena);
}

struct ledger_job *ledger_job(struct ledger *ledger, uint64_t id)
{
    assert(ledger->jobs.items && id - 1 < ledger->jobs.count);
    return &ledger->jobs.items[id - 1];
}

void ledger_submit(struct ledger *ledger, struct rig *rig, const char *options,
                   struct core_job spec)
{
    struct shape shapes[CORE_MAX_OPTIONS];
    spec.id = rig_submit(rig, options, spec);
    spec.option_count = rig_parse_options(options, shapes);
    spec.options = tg_arena_memdup(&ledger->arena, shapes, spec.option_count * sizeof *shapes);
    spec.after = tg_arena_memdup(&ledger->arena, spec.after, spec.after_count * sizeof *spec.after);
    spec.submitted_at = rig->now;
    TG_PUSH(&ledger->jobs, (struct ledger_job){.spec = spec});
}

void ledger_report(struct ledger *ledger, struct rig *rig, const struct core_attempt *attempt,
                   uint32_t task, enum core_outcome outcome)
{
    struct ledger_task *entry = &ledger_job(ledger, attempt->job)->tasks[task];
    bool counts = entry->state == CORE_RUNNING && entry->attempt == attempt->id;
    enum core_verdict verdict = rig_report(rig, attempt->id, task, outcome);
    HOLDS(counts == (verdict != CORE_IGNORED));
    if (verdict == CORE_FINAL)
        entry->state = outcome == CORE_TASK_SUCCEEDED ? CORE_DONE : CORE_FAILED;
}

static void add_share(struct core_node_status *status, const struct core_share *share)
{
    status->booked_cpu_milli += share->cpu_milli;
    status->booked_memory_bytes += share->memory_bytes;
    for (size_t i = 0; i < status->node->device_count; i++)
        for (size_t d = 0; d < share->device_count; d++)
            if (strcmp(share->devices[d], status->node->devices[i].name) == 0)
                status->booked_device_milli[i] += share->device_milli;
}

void ledger_node_status(const struct ledger *ledger, struct rig *rig, uint32_t node,
                        struct core_node_status *status)
{
    HOLDS(core_node_status(rig->core, node, status));
    *status = (struct core_node_status){.node = status->node, .connected = status->connected};
    TG_FOREACH (attempt, &ledger->open)
        for (size_t i = 0; i < attempt->share_count; i++)
            if (attempt->shares[i].node == node)
                add_share(status, &attempt->shares[i]);
}

static void check_share(const struct ledger *ledger, struct rig *rig, const struct ledger_job *job,
                        const struct shape *shape, const struct core_share *share)
{
    struct core_node_status status;
    ledger_node_status(ledger, rig, share->node, &status);
    add_share(&status, share);
    const struct core_node *node = status.node;
    HOLDS(status.connected && !node->draining);
    HOLDS(!node->has_only_user || node->only_user == job->spec.user);
    HOLDS(!*shape->node || strcmp(shape->node, node->name) == 0);
    HOLDS(!*shape->labels || node->label_count);
    HOLDS(status.booked_cpu_milli <= node->cpu_milli);
    HOLDS(status.booked_memory_bytes <= node->memory_bytes);
    for (size_t i = 0; i < node->device_count; i++) {
        const struct core_device *device = &node->devices[i];
        HOLDS(status.booked_device_milli[i] <= device->capacity_milli);
        for (size_t d = 0; d < share->device_count; d++)
            if (strcmp(share->devices[d], device->name) == 0)
                HOLDS(!device->unhealthy && shape_model_matches(shape->model, device->model));
    }
}

static void check_placement(const struct ledger *ledger, struct rig *rig,
                            const struct ledger_job *job, const struct core_attempt *attempt)
{
    const struct shape *shape = &job->spec.options[attempt->option];
    struct shape got = {0};
    HOLDS(attempt->share_count == 1 || shape->span);
    for (const struct core_share *share = attempt->shares;
         share < attempt->shares + attempt->share_count; share++) {
        check_share(ledger, rig, job, shape, share);
        got.cpu_milli += share->cpu_milli;
        got.memory_bytes += share->memory_bytes;
        got.device_milli += share->device_count * share->device_milli;
    }
    HOLDS(got.cpu_milli >= shape->cpu_milli && got.memory_bytes >= shape->memory_bytes &&
          got.device_milli == shape->device_milli);
}

static struct core_attempt copy_attempt(struct tg_arena *arena, const struct core_attempt *attempt)
{
    struct core_share *shares =
        tg_arena_memdup(arena, attempt->shares, attempt->share_count * sizeof *shares);
    for (size_t i = 0; i < attempt->share_count; i++) {
        const char **names = tg_arena_calloc(arena, shares[i].device_count, sizeof *names);
        for (size_t d = 0; d < shares[i].device_count; d++)
            names[d] = tg_arena_strdup(arena, shares[i].devices[d]);
        shares[i].devices = names;
    }
    return (struct core_attempt){
        .id = attempt->id,
        .job = attempt->job,
        .range = attempt->range,
        .option = attempt->option,
        .shares = shares,
        .share_count = attempt->share_count,
        .started_at = attempt->started_at,
        .predicted_s = attempt->predicted_s,
    };
}

static void check_terms(struct ledger *ledger, struct rig *rig, const struct core_job *job,
                        const struct core_attempt *attempt)
{
    uint32_t running = 0;
    TG_FOREACH (open, &ledger->open)
        running += open->job == job->id && !open->superseded;
    HOLDS(!job->held && (!job->most_running || running < job->most_running));
    HOLDS(!terms_forbid(ledger, job->user, &job->options[attempt->option]));
    for (const struct core_share *share = attempt->shares;
         share < attempt->shares + attempt->share_count; share++) {
        HOLDS(terms_admit(&ledger->terms, share->node, job->user, rig->now));
        HOLDS(core_quarantined_until(rig->core, share->node, NULL) == 0);
        for (size_t i = 0; i < share->device_count; i++)
            HOLDS(core_quarantined_until(rig->core, share->node, share->devices[i]) == 0);
    }
}

static void store_start(struct ledger *ledger, struct rig *rig, const struct core_attempt *attempt)
{
    struct ledger_job *job = ledger_job(ledger, attempt->job);
    HOLDS(attempt->id > ledger->last_attempt);
    for (size_t i = 0; i < job->spec.after_count; i++)
        HOLDS(ledger_job(ledger, job->spec.after[i])->state == CORE_DONE);
    check_placement(ledger, rig, job, attempt);
    check_terms(ledger, rig, &job->spec, attempt);
    for (uint32_t i = 0; i < attempt->range.count; i++) {
        struct ledger_task *task = &job->tasks[attempt->range.first + i];
        bool follows_rank_0 = job->spec.role_count > 0 && task != job->tasks;
        HOLDS(task->state == CORE_QUEUED && (task->retry.not_before <= rig->now || follows_rank_0));
        task->state = CORE_RUNNING;
        task->attempt = attempt->id;
    }
    ledger->last_attempt = attempt->id;
    TG_PUSH(&ledger->open, copy_attempt(&ledger->arena, attempt));
}

static void store_eviction(struct ledger *ledger, const struct core_attempt *attempt)
{
    TG_FOREACH (open, &ledger->open)
        if (open->id == attempt->id)
            open->eviction = attempt->eviction;
}

/* For an attempt that has been stopped or superseded, or has closed. */
static void store_parting(struct ledger *ledger, const struct core_decision *decision)
{
    struct ledger_job *job = ledger_job(ledger, decision->job);
    for (size_t i = 0; i < LEDGER_TASKS; i++)
        if (job->tasks[i].state == CORE_RUNNING && job->tasks[i].attempt == decision->attempt->id)
            job->tasks[i].state = CORE_QUEUED;

    size_t index = 0;
    while (ledger->open.items[index].id != decision->attempt->id)
        HOLDS(++index < ledger->open.count);
    ledger->open.items[index].stopping = true;
    ledger->open.items[index].superseded |= decision->kind == CORE_ATTEMPT_SUPERSEDED;
    if (decision->kind == CORE_ATTEMPT_CLOSED) {
        TG_REMOVE(&ledger->open, index);
        TG_PUSH(&ledger->records, *decision->record);
    }
}

static void count_tasks(const struct ledger_job *job, uint32_t counts[CORE_STATES])
{
    memset(counts, 0, CORE_STATES * sizeof *counts);
    for (size_t i = 0; i < job->spec.task_count; i++)
        counts[job->tasks[i].state]++;
}

static void store_outcome(struct ledger_job *job, const struct core_decision *decision)
{
    HOLDS(job->state == CORE_QUEUED);
    if (decision->kind == CORE_RETRY_TASK) {
        struct ledger_task *task = &job->tasks[decision->retry.task];
        HOLDS(task->state < CORE_DONE);
        HOLDS(decision->retry.failures <= job->spec.retries &&
              (decision->retry.losses <= !job->spec.no_rerun ||
               (job->spec.role_count > 0 && decision->retry.task > 0 && !job->spec.no_rerun)));
        HOLDS(decision->retry.failures + decision->retry.losses + decision->retry.evictions ==
              task->retry.failures + task->retry.losses + task->retry.evictions + 1);
        *task = (struct ledger_task){.has_retry = true, .retry = decision->retry};
    } else if (decision->kind == CORE_TASKS_ENDED) {
        for (uint32_t i = 0; i < decision->tasks.count; i++) {
            HOLDS(job->tasks[decision->tasks.first + i].state < CORE_DONE);
            job->tasks[decision->tasks.first + i].state = decision->state;
        }
    } else {
        uint32_t counts[CORE_STATES];
        count_tasks(job, counts);
        HOLDS(!counts[CORE_QUEUED] && !counts[CORE_RUNNING] && counts[decision->state]);
        HOLDS((decision->state == CORE_FAILED) == (counts[CORE_FAILED] > 0));
        job->state = decision->state;
    }
}

static void compare(struct ledger *ledger, struct rig *rig)
{
    struct tg_error err;
    if (core_check(rig->core, &err) < 0)
        cr_assert_fail("%s%s", rig_context, err.message);
    TG_FOREACH (job, &ledger->jobs) {
        uint32_t stored[CORE_STATES];
        uint32_t held[CORE_STATES];
        HOLDS(core_job_tasks(rig->core, job->spec.id, held) == (job->state == CORE_QUEUED));
        ledger_check_gang(ledger, job);
        count_tasks(job, stored);
        HOLDS(job->state != CORE_QUEUED || memcmp(stored, held, sizeof held) == 0);
    }
    TG_FOREACH (attempt, &ledger->open) {
        struct core_open_attempt open;
        HOLDS(core_find_attempt(rig->core, attempt->id, &open));
        const struct ledger_task *tasks = ledger_job(ledger, attempt->job)->tasks;
        for (size_t i = 0; i < open.remaining_count; i++)
            HOLDS(tasks[open.remaining[i].first].attempt == attempt->id);
    }
}

void ledger_take_decisions(struct ledger *ledger, struct rig *rig)
{
    struct core_decision decision;
    while (core_next_decision(rig->core, &decision)) {
        enum core_decision_kind kind = decision.kind;
        if (kind == CORE_START_ATTEMPT)
            store_start(ledger, rig, decision.attempt);
        else if (kind == CORE_EVICT_ATTEMPT)
            store_eviction(ledger, decision.attempt);
        else if (kind == CORE_ATTEMPT_SUPERSEDED || kind == CORE_ATTEMPT_CLOSED ||
                 kind == CORE_STOP_ATTEMPT)
            store_parting(ledger, &decision);
        else if (kind == CORE_RETRY_TASK || kind == CORE_TASKS_ENDED || kind == CORE_JOB_ENDED)
            store_outcome(ledger_job(ledger, decision.job), &decision);
    }
    terms_store_usage(&ledger->terms, rig);
    compare(ledger, rig);
}

static void restore_job(struct core *core, const struct ledger_job *job)
{
    struct tg_error err;
    HOLDS(core_restore_job(core, &job->spec, &err) == 0);
    for (uint32_t i = 0; i < job->spec.task_count; i++)
        if (job->tasks[i].state >= CORE_DONE)
            core_restore_ended(core, job->spec.id, (struct core_range){i, 1}, job->tasks[i].state,
                               NULL);
    for (uint32_t i = 0; i < job->spec.task_count; i++)
        if (job->tasks[i].has_retry)
            core_restore_retry(core, job->spec.id, &job->tasks[i].retry);
}

static bool is_in_open_range(const struct ledger *ledger, uint64_t job, uint32_t first,
                             uint32_t count)
{
    TG_FOREACH (open, &ledger->open)
        if (open->job == job && !open->superseded && open->range.first < first + count &&
            first < open->range.first + open->range.count)
            return true;
    return false;
}

void ledger_retry(struct ledger *ledger, struct rig *rig, struct ledger_job *job)
{
    struct core_range failed[LEDGER_TASKS];
    size_t count = 0;
    for (uint32_t i = 0; i < job->spec.task_count && job->spec.role_count == 0; i++)
        if (job->tasks[i].state == CORE_FAILED && !is_in_open_range(ledger, job->spec.id, i, 1))
            failed[count++] = (struct core_range){i, 1};
    if (count == 0)
        return;
    if (!core_retry_tasks(rig->core, rig->now, job->spec.id, failed, count)) {
        restore_job(rig->core, job);
        HOLDS(core_retry_tasks(rig->core, rig->now, job->spec.id, failed, count));
    }
    for (size_t i = 0; i < count; i++)
        job->tasks[failed[i].first] = (struct ledger_task){0};
    job->state = CORE_QUEUED;
}

static struct core *rebuild(struct ledger *ledger, struct rig *rig)
{
    struct tg_error err;
    struct core_node_status status;
    struct core *core = core_create(&rig->config);
    TG_FOREACH (record, &ledger->records)
        core_learn(core, record);
    for (size_t i = 0; i < core_node_count(rig->core); i++) {
        core_node_status(rig->core, core_node_id(rig->core, i), &status);
        HOLDS(core_put_node(core, rig->now, status.node, &err) == 0);
        if (status.lost)
            core_restore_lost_node(core, status.node->id);
    }

    terms_restore(&ledger->terms, core, rig->now);

    /* Of the jobs that have ended and hold nothing, some are restored. Either is allowed. */
    TG_FOREACH (job, &ledger->jobs)
        if (job->state == CORE_QUEUED || job->spec.id % 2 ||
            is_in_open_range(ledger, job->spec.id, 0, LEDGER_TASKS))
            restore_job(core, job);
    TG_FOREACH (attempt, &ledger->open)
        HOLDS(core_restore_attempt(core, attempt, 0, 0, &err) == 0);
    core_restore_finish(core, rig->now);
    return core;
}

static void compare_nodes(struct rig *rig, struct core *old)
{
    for (uint32_t node = 1; node <= rig->nodes; node++) {
        struct core_node_status was;
        struct core_node_status is;
        HOLDS(core_node_status(old, node, &was) && core_node_status(rig->core, node, &is));
        HOLDS(!is.connected && is.lost == was.lost && is.attempt_count == was.attempt_count);
        HOLDS(is.booked_cpu_milli == was.booked_cpu_milli &&
              is.booked_memory_bytes == was.booked_memory_bytes);
        HOLDS(memcmp(is.booked_device_milli, was.booked_device_milli,
                     sizeof is.booked_device_milli) == 0);
        core_node_link(rig->core, rig->now, node, was.connected);
    }
}

void ledger_restore(struct ledger *ledger, struct rig *rig)
{
    struct core *old = rig->core;
    struct cost_model *old_cost = rig->config.cost;
    rig->config.cost = cost_history_create();
    rig->config.first_attempt_id = ledger->last_attempt + 1;
    rig->core = rebuild(ledger, rig);

    struct core_decision decision;
    HOLDS(!core_next_decision(rig->core, &decision));
    compare(ledger, rig);
    compare_nodes(rig, old);
    terms_compare_usage(rig, old);
    terms_reopen_nodes(&ledger->terms, old, rig->now);
    TG_FOREACH (job, &ledger->jobs) {
        struct core_glance was;
        struct core_glance is;

        /* With checkpoints it depends on which task is next, and no retry is ready before a pass.
         */
        if (!job->spec.checkpoints && core_glance(old, rig->now, job->spec.id, &was) &&
            core_glance(rig->core, rig->now, job->spec.id, &is))
            HOLDS(was.predicted_s == is.predicted_s ||
                  (isnan(was.predicted_s) && isnan(is.predicted_s)));
    }
    core_destroy(old);
    cost_model_destroy(old_cost);
}
