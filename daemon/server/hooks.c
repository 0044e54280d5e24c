#include "daemon/server/hooks.h"

#include <inttypes.h>
#include <math.h>

#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"
#include "daemon/server/child.h"
#include "db/jobs.h"

enum {
    MAX_RUNNING = 4,
    MAX_WAITING = 1000,
    MAX_VARIABLES = 16,
};

struct event {
    struct hooks *hooks;
    struct tg_arena arena;
    const char *program;
    const char *subject; /* "job 7", for the log */
    const char *variables[MAX_VARIABLES];
    size_t variable_count;
    struct child *child;
};

struct hooks {
    uv_loop_t *loop;
    const struct config *config;
    TG_ARRAY(struct event *) running;
    TG_ARRAY(struct event *) waiting;
    size_t committed; /* how many of the waiting, from the front */
    uint64_t dropped; /* since the queue was last empty */
};

struct hooks *hooks_create(uv_loop_t *loop, const struct config *config)
{
    struct hooks *hooks = TG_NEW(struct hooks);
    hooks->loop = loop;
    hooks->config = config;
    return hooks;
}

static void free_event(struct event *event)
{
    child_abort(event->child);
    tg_arena_fini(&event->arena);
    free(event);
}

void hooks_destroy(struct hooks *hooks)
{
    size_t unfinished = hooks->running.count + hooks->committed;
    if (unfinished > 0)
        tg_log_warning("%zu hooks are given up, because the daemon is stopping", unfinished);
    TG_FOREACH (event, &hooks->running)
        free_event(*event);
    TG_FOREACH (event, &hooks->waiting)
        free_event(*event);
    TG_ARRAY_FREE(&hooks->running);
    TG_ARRAY_FREE(&hooks->waiting);
    free(hooks);
}

/* Describing events */

static void set_text(struct event *event, const char *name, const char *value)
{
    event->variables[event->variable_count++] =
        tg_arena_format(&event->arena, "TRIGA_%s=%s", name, value ? value : "");
}

static void set_number(struct event *event, const char *name, double value)
{
    set_text(event, name, isnan(value) ? NULL : tg_arena_format(&event->arena, "%.15g", value));
}

/* Returns NULL if no hook is to run. */
static struct event *hold(struct hooks *hooks, const char *program, const char *name)
{
    if (!program)
        return NULL;
    if (hooks->waiting.count == MAX_WAITING) {
        if (hooks->dropped++ == 0)
            tg_log_warning("%d events are waiting for their hooks, so more are dropped",
                           MAX_WAITING);
        return NULL;
    }
    struct event *event = TG_NEW(struct event);
    event->hooks = hooks;
    event->program = tg_arena_strdup(&event->arena, program);
    set_text(event, "EVENT", name);
    TG_PUSH(&hooks->waiting, event);
    return event;
}

void hooks_hold_job_end(struct hooks *hooks, struct sql *db, uint64_t job)
{
    struct event *event = hold(hooks, hooks->config->on_job_end, "job_end");
    if (!event)
        return;
    struct tg_arena scratch = {0};
    struct store_job row = {0};
    store_find_job(db, job, &row, &scratch); /* A read that fails also fails the commit. */
    event->subject = tg_arena_format(&event->arena, "job %" PRIu64, job);
    set_number(event, "JOB_ID", (double)job);
    set_text(event, "JOB_NAME", row.name);
    set_text(event, "JOB_USER", row.user);
    set_text(event, "JOB_STATE", row.state);
    set_text(event, "JOB_REASON", row.reason);
    set_number(event, "JOB_TASKS", row.task_count);
    set_number(event, "JOB_FAILED_TASKS", row.failed);
    set_number(event, "JOB_ELAPSED_S", row.ended_at - row.started_at);
    set_text(event, "NODE", row.node);
    tg_arena_fini(&scratch);
}

void hooks_hold_node_loss(struct hooks *hooks, const char *node)
{
    struct event *event = hold(hooks, hooks->config->on_node_lost, "node_lost");
    if (!event)
        return;
    event->subject = tg_arena_format(&event->arena, "node %s", node);
    set_text(event, "NODE", node);
}

/* Running their hooks */

static void start_some(struct hooks *hooks);

static void on_finished(void *context, const struct child_outcome *outcome)
{
    struct event *event = context;
    struct hooks *hooks = event->hooks;
    if (outcome->trouble)
        tg_log_warning("the hook for %s failed: %s", event->subject, outcome->trouble);
    size_t index = 0;
    while (hooks->running.items[index] != event)
        index++;
    TG_REMOVE(&hooks->running, index);
    event->child = NULL;
    free_event(event);
    start_some(hooks);
}

static void start(struct hooks *hooks, struct event *event)
{
    struct child_plan plan = {
        .argv = (const char *[]){event->program, NULL},
        .variables = event->variables,
        .timeout_s = hooks->config->hook_timeout_s,
        .finished = on_finished,
        .context = event,
    };
    struct tg_error err;
    event->child = child_start(hooks->loop, &plan, &err);
    if (event->child) {
        TG_PUSH(&hooks->running, event);
        return;
    }
    tg_log_warning("the hook for %s failed: %s", event->subject, err.message);
    free_event(event);
}

static void start_some(struct hooks *hooks)
{
    while (hooks->committed > 0 && hooks->running.count < MAX_RUNNING) {
        struct event *event = hooks->waiting.items[0];
        TG_REMOVE(&hooks->waiting, 0);
        hooks->committed--;
        start(hooks, event);
    }
    if (hooks->dropped > 0 && hooks->waiting.count == 0) {
        tg_log_warning("the hooks have caught up, less %" PRIu64 " events", hooks->dropped);
        hooks->dropped = 0;
    }
}

void hooks_release(struct hooks *hooks)
{
    hooks->committed = hooks->waiting.count;
    start_some(hooks);
}

void hooks_drop_held(struct hooks *hooks)
{
    while (hooks->waiting.count > hooks->committed)
        free_event(hooks->waiting.items[--hooks->waiting.count]);
}
