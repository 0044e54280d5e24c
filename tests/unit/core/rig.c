#include "tests/unit/core/rig.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/arena.h"
#include "common/macros.h"

char rig_context[64];

static void oracle_predict(struct cost_model *model, const struct cost_query *query,
                           const struct cost_target *targets, size_t count,
                           struct cost_estimate *estimates)
{
    double work =
        (query->size > 0 ? query->size : 1) * TG_CONTAINER(model, struct oracle, model)->error;
    for (size_t i = 0; i < count; i++) {
        double seconds = work / targets[i].speed;
        estimates[i] = (struct cost_estimate){.likely_s = seconds,
                                              .order_s = seconds,
                                              .p90_s = seconds,
                                              .energy_j = cost_target_watts(&targets[i]) * seconds,
                                              .device_runs = 1};
    }
}

static void oracle_observe(struct cost_model *model TG_UNUSED,
                           const struct cost_record *record TG_UNUSED)
{
}

static void oracle_destroy(struct cost_model *model TG_UNUSED)
{
}

struct rig *rig_create(struct rig_options options)
{
    struct tg_error err;
    struct rig *rig = TG_NEW(struct rig);
    rig->oracle = (struct oracle){
        {.predict = oracle_predict, .observe = oracle_observe, .destroy = oracle_destroy}, 1};
    rig->config = core_default_config();
    rig->config.cost = options.learns ? cost_history_create() : &rig->oracle.model;
    rig->config.policy = policy_create(options.policy ? options.policy : "advantage", &err);
    rig->config.wait_bound_s = options.wait_bound_s > 0 ? options.wait_bound_s : INFINITY;
    rig->config.node_timeout_s = options.node_timeout_s > 0 ? options.node_timeout_s : INFINITY;
    rig->config.share_half_life_s = options.half_life_s;
    rig->config.guards_every_policy = options.half_life_s > 0;
    rig->config.quarantine_s = options.quarantine_s;
    rig->config.energy_weight = options.energy_weight;
    rig->config.deadline_headroom = options.deadline_headroom;
    rig->config.placement = options.placement;
    rig->config.is_live = options.is_live;
    rig->core = core_create(&rig->config);
    return rig;
}

void rig_destroy(struct rig *rig)
{
    core_destroy(rig->core);
    cost_model_destroy(rig->config.cost);
    policy_destroy(rig->config.policy);
    tg_buffer_fini(&rig->trace);
    free(rig);
}

size_t rig_parse_options(const char *text, struct shape options[CORE_MAX_OPTIONS])
{
    struct tg_error err;
    char *copy = tg_strdup(text);
    size_t count = 0;
    for (char *rest = copy; rest; count++)
        if (shape_parse(strsep(&rest, "|"), &options[count], &err) < 0)
            cr_assert_fail("%s", err.message);
    free(copy);
    return count;
}

uint32_t rig_node(struct rig *rig, const char *name, const char *shape, struct core_node node)
{
    struct shape has[CORE_MAX_OPTIONS];
    struct tg_arena arena = {0};
    struct core_device devices[16];
    rig_parse_options(shape, has);
    for (uint32_t i = 0; i < has->device_milli / SHAPE_WHOLE; i++)
        devices[node.device_count++] = (struct core_device){
            .name = tg_arena_format(&arena, "%s%u", has->device_type, i),
            .type = has->device_type,
            .model = has->model,
            .memory_bytes = has->device_memory_bytes,
            .speed = *has->model && shape_model_matches("v100", has->model) ? 4 : 1,
            .watts = 100,
            .simulated = strstr(shape, "sim=yes") != NULL,
        };
    const char *labels[SHAPE_LABELS_BYTES / 2];
    for (char *rest = has->labels; *rest;)
        labels[node.label_count++] = strsep(&rest, ",");

    node.id = node.id ? node.id : ++rig->nodes;
    node.name = name;
    node.cpu_milli = has->cpu_milli;
    node.memory_bytes = has->memory_bytes;
    node.devices = devices;
    node.labels = labels;
    struct tg_error err;
    cr_assert_eq(core_put_node(rig->core, rig->now, &node, &err), 0, "%s", err.message);
    core_node_link(rig->core, rig->now, node.id, true);
    tg_arena_fini(&arena);
    return node.id;
}

uint64_t rig_submit(struct rig *rig, const char *options, struct core_job job)
{
    struct shape shapes[CORE_MAX_OPTIONS];
    struct tg_error err;
    job.id = ++rig->jobs;
    job.option_count = rig_parse_options(options, shapes);
    job.options = shapes;
    job.task_count = job.task_count ? job.task_count : 1;
    job.submitted_at = rig->now;
    if (core_submit(rig->core, rig->now, &job, &err) < 0)
        cr_assert_fail("%s", err.message);
    return job.id;
}

static void print_tasks(struct tg_buffer *out, const char *verb, uint64_t job,
                        struct core_range tasks)
{
    tg_buffer_printf(out, "%s %" PRIu64 ".%u", verb, job, tasks.first);
    if (tasks.count > 1)
        tg_buffer_printf(out, "-%u", tasks.first + tasks.count - 1);
}

static const char *node_name(struct rig *rig, uint32_t node)
{
    struct core_node_status status;
    return core_node_status(rig->core, node, &status) ? status.node->name : "?";
}

static void print_start(struct rig *rig, const struct core_attempt *attempt)
{
    print_tasks(&rig->trace, "start", attempt->job, attempt->range);
    for (size_t i = 0; i < attempt->share_count; i++) {
        const struct core_share *share = &attempt->shares[i];
        tg_buffer_printf(&rig->trace, " %s %s", i ? "and" : "on", node_name(rig, share->node));
        for (size_t d = 0; d < share->device_count; d++)
            tg_buffer_printf(&rig->trace, "%c%s", d ? '+' : '/', share->devices[d]);
    }
}

static void print_decision(struct rig *rig, const struct core_decision *decision)
{
    struct tg_buffer *out = &rig->trace;
    if (out->size)
        tg_buffer_printf(out, "; ");
    switch (decision->kind) {
    case CORE_START_ATTEMPT:
        print_start(rig, decision->attempt);
        break;
    case CORE_STOP_ATTEMPT:
        print_tasks(out, "stop", decision->job, decision->attempt->range);
        break;
    case CORE_EVICT_ATTEMPT:
        print_tasks(out, "evict", decision->job, decision->attempt->range);
        tg_buffer_printf(out, " (%s)", decision->reason);
        break;
    case CORE_STOP_TASK:
        print_tasks(out, "skip", decision->job, decision->tasks);
        break;
    case CORE_TASKS_ENDED:
        print_tasks(out, decision->reason, decision->job, decision->tasks);
        break;
    case CORE_RETRY_TASK:
        print_tasks(out, "retry", decision->job, (struct core_range){decision->retry.task, 1});
        break;
    case CORE_ATTEMPT_SUPERSEDED:
        print_tasks(out, "supersede", decision->job, decision->attempt->range);
        break;
    case CORE_JOB_ENDED:
        tg_buffer_printf(out, "%" PRIu64 " %s", decision->job, core_state_name(decision->state));
        if (*decision->reason)
            tg_buffer_printf(out, " (%s)", decision->reason);
        break;
    case CORE_QUARANTINED:
        tg_buffer_printf(out, "quarantine %s%s%s", node_name(rig, decision->node),
                         decision->device ? "/" : "", decision->device ? decision->device : "");
        break;
    default:
        tg_buffer_printf(out, "lost %s", node_name(rig, decision->node));
    }
}

const char *rig_pass(struct rig *rig)
{
    tg_buffer_truncate(&rig->trace, 0);
    do {
        core_schedule(rig->core, rig->now);
        struct core_decision decision;
        while (core_next_decision(rig->core, &decision)) {
            if (decision.kind == CORE_ATTEMPT_CLOSED)
                rig->record = *decision.record;
            else
                print_decision(rig, &decision);
        }
    } while (core_next_wake(rig->core) <= rig->now);

    struct tg_error err;
    if (core_check(rig->core, &err) < 0)
        cr_assert_fail("%s", err.message);
    return tg_buffer_text(&rig->trace);
}

const struct core_attempt *rig_attempt(struct rig *rig, uint64_t job)
{
    size_t count;
    struct core_open_attempt *open = core_job_attempts(rig->core, job, &count);
    const struct core_attempt *attempt = count ? open->attempt : NULL;
    free(open);
    return attempt;
}

enum core_verdict rig_report(struct rig *rig, uint64_t attempt, uint32_t task,
                             enum core_outcome outcome)
{
    struct core_result result = {attempt, task, outcome, outcome ? "bad" : NULL, 0, false};
    struct core_open_attempt open;
    if (core_find_attempt(rig->core, attempt, &open))
        result.run_s = (rig->now - open.attempt->started_at) / open.attempt->range.count;
    return core_task_ended(rig->core, rig->now, &result);
}

void rig_close(struct rig *rig, uint64_t attempt)
{
    cr_assert(
        core_attempt_ended(rig->core, rig->now, &(struct core_attempt_end){.attempt = attempt}));
}

void rig_end(struct rig *rig, uint64_t job, enum core_outcome outcome)
{
    const struct core_attempt *attempt = rig_attempt(rig, job);
    cr_assert_not_null(attempt, "job %" PRIu64 " is not running", job);
    for (uint32_t i = 0; i < attempt->range.count; i++)
        rig_report(rig, attempt->id, attempt->range.first + i, outcome);
    rig_close(rig, attempt->id);
}

void rig_finish(struct rig *rig, uint64_t job)
{
    rig_end(rig, job, CORE_TASK_SUCCEEDED);
}

void rig_give_way(struct rig *rig, uint64_t job, double save_s)
{
    const struct core_attempt *attempt = rig_attempt(rig, job);
    cr_assert(attempt && attempt->eviction.reason[0], "job %" PRIu64 " was not evicted", job);
    rig->now += save_s;
    core_task_saved(rig->core, attempt->id, attempt->range.first, rig->now - attempt->started_at);
    rig_end(rig, job, CORE_TASK_EVICTED);
}

const char *rig_reason(struct rig *rig, uint64_t job)
{
    struct core_glance glance;
    if (!core_glance(rig->core, rig->now, job, &glance))
        return "ended";
    return glance.reason ? glance.reason : "none";
}
