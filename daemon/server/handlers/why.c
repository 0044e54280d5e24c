/* why.c - the core's account of a wait, in words. */
#include "daemon/server/handlers/handlers.h"

#include <inttypes.h>
#include <math.h>

#include "common/macros.h"
#include "common/units.h"
#include "daemon/server/handlers/evictions.h"
#include "daemon/server/handlers/gang_notes.h"
#include "daemon/server/handlers/node_notes.h"
#include "daemon/server/handlers/target.h"
#include "daemon/server/learning/grounds.h"
#include "daemon/server/rows.h"
#include "daemon/server/slurm/slurm.h"
#include "db/attempts.h"
#include "proto/status.h"

static const struct {
    const char *reason;
    const char *sentence;
} waits[] = {
    {"held", "It is held, and starts nothing until `triga release` names it."},
    {"dependency", "It waits for other jobs to be done."},
    {"retry_backoff", "It failed a moment ago, and will be tried again shortly."},
    {"gang_restart", "Its gang was broken up, and starts again once every member has stopped."},
    {"elastic", "Its gang runs, and gains members when there is room that no queued job wants."},
    {"never_fits", "No node of this cluster could ever run it, so it waits for one to join."},
    {"unavailable", "The nodes that could run it take no work now, or end too soon."},
    {"preempting", "Other work is being evicted to make room for it."},
    {"promised", "There is room, but it is kept for a job that is moving in."},
    {"quarantine", "What could run it keeps failing jobs, and is in quarantine for a while."},
    {"node_reserved", "What could run it is reserved for somebody else."},
    {"limit", "It would pass a limit of its user's or their group's; `triga usage` lists them."},
    {"array_limit", "As many of its tasks are running as its --array allows at once."},
    {"fair_share", "There is room, but it is held for a user who has had less than their share."},
    {"deadline", "There is room, but it is more likely to meet its deadline by waiting."},
    {"headroom", "There is room, but it is kept for jobs whose deadlines are near."},
    {"energy", "There is room, but it waits for a device that takes less energy."},
    {"setup", "There is room, but it should end sooner where its files or model are already."},
    {"resources", "What it needs is in use."},
    {"reserved", "There is room, but it is held for a job that has waited too long."},
    {"priority", "A job of higher priority wants the same devices."},
    {"policy", "There is room, but it should end sooner by waiting, or other jobs go first."},
};

static const char *const likenesses[] = {
    [COST_BASIS_EXACT] = "of the same command",
    [COST_BASIS_PATTERN] = "of the same command with other numbers",
    [COST_BASIS_NAME] = "of the same program or name",
};

static char *describe_history(struct call *call, const struct cost_estimate *estimate)
{
    if (estimate->basis == COST_BASIS_EXPECTED)
        return "as its shape expects; it has not run on this device yet";
    if (!cost_is_known(estimate) || estimate->runs == 0)
        return "nothing like it has run yet";
    return tg_arena_format(&call->arena, "%u run%s %s, %u on this device%s", estimate->runs,
                           estimate->runs == 1 ? "" : "s", likenesses[estimate->basis],
                           estimate->device_runs, estimate->is_trial ? "; due for a trial" : "");
}

static Triga__Explanation__Option *describe_option(struct call *call, double now, const char *shape,
                                                   const struct core_why_option *why)
{
    Triga__Explanation__Option *option = CALL_NEW(call, explanation__option);
    option->shape = (char *)shape;
    if (why->model)
        option->device_model =
            tg_arena_format(&call->arena, "%s%s", why->model, why->simulated ? " (simulated)" : "");
    option->reason = (char *)(why->reason ? why->reason : "");
    option->text = tg_arena_strdup(&call->arena, why->detail);
    option->predicted_s = why->predicted_s;
    option->p90_s = isnan(why->predicted_s) ? NAN : why->estimate.p90_s;
    option->energy_j = isnan(why->predicted_s) ? NAN : why->estimate.energy_j;
    option->history = describe_history(call, &why->estimate);
    option->expected_start_s =
        isfinite(why->expected_start) ? fmax(why->expected_start - now, 0) : NAN;
    for (size_t i = 0; i < why->in_the_way_count; i++)
        MESSAGE_ADD(&call->arena, option, blocked_by, why->in_the_way[i]);
    return option;
}

const char *handle_explain_reason(const char *reason)
{
    for (size_t i = 0; i < TG_COUNT(waits); i++)
        if (strcmp(waits[i].reason, reason) == 0)
            return waits[i].sentence;
    return "";
}

static void describe_wait(const struct scheduler *scheduler, const struct core_why *why,
                          struct tg_buffer *text)
{
    tg_buffer_printf(text, "%s", handle_explain_reason(why->reason));
    if (why->parent_count > 0)
        text->data[text->size - 1] = ':';
    for (size_t i = 0; i < why->parent_count; i++)
        tg_buffer_printf(text, " %" PRIu64 "%s", why->parents[i],
                         i + 1 < why->parent_count ? "," : ".");

    const struct node *reserved = node_by_id(&scheduler->nodes, why->reserved_node);
    if (reserved)
        tg_buffer_printf(text, " %s, so node %s is held for it.",
                         why->overdue ? "It has waited past the bound"
                                      : "Its user has had less than their share",
                         reserved->name);
    else if (why->users_ahead > 0)
        tg_buffer_printf(text, " By fair share, %zu other user%s first.", why->users_ahead,
                         why->users_ahead == 1 ? " goes" : "s go");
}

/* The status beside it gives the state and the reason. */
static void describe_run(const Triga__JobStatus *status, struct tg_buffer *text)
{
    const char *verb = status_has_ended(status->state) ? "ran" : "runs";
    if (isnan(status->started_at))
        tg_buffer_printf(text, "It never started");
    else if (status->node[0])
        tg_buffer_printf(text, "It %s on node %s", verb, status->node);
    else
        tg_buffer_printf(text, "It %s on several nodes", verb);
    if (status->message.len > 0)
        tg_buffer_printf(text, ": %s", bytes_text(status->message));
    tg_buffer_printf(text, ".");
}

static const char *shape_of(struct call *call, const struct target *target, uint32_t option)
{
    size_t count;
    const char **shapes = rows_split(target->job.options, &count, &call->arena);
    return option < count ? shapes[option] : "";
}

static void add_present_options(const struct scheduler *scheduler, struct call *call,
                                const struct target *target, const struct core_why *why,
                                Triga__Explanation *explanation)
{
    Triga__Explanation__Option *best = NULL;
    double best_end = INFINITY;
    for (size_t i = 0; i < why->option_count; i++) {
        const struct core_why_option *at = &why->options[i];
        Triga__Explanation__Option *option =
            describe_option(call, scheduler_now(scheduler), shape_of(call, target, at->option), at);
        MESSAGE_ADD(&call->arena, explanation, options, option);
        if (at->expected_start + at->estimate.order_s < best_end) {
            best_end = at->expected_start + at->estimate.order_s;
            best = option;
        }
    }
    if (best)
        best->chosen = true;
}

/* As they stood when the latest attempt started. */
static void add_past_options(const struct scheduler *scheduler, struct call *call,
                             const struct target *target, Triga__Explanation *explanation,
                             struct tg_buffer *text)
{
    struct store_attempt attempt;
    if (!store_find_latest_attempt(scheduler->db, target->job.id,
                                   target->one_task ? &target->task : NULL, &attempt, &call->arena))
        return;
    const Triga__Grounds *grounds = grounds_unpack(attempt.grounds, &call->arena);
    if (!grounds)
        return;
    for (size_t i = 0; i < grounds->n_options; i++) {
        struct core_why_option why = grounds_option(grounds->options[i]);
        Triga__Explanation__Option *option =
            describe_option(call, 0, shape_of(call, target, why.option), &why);
        option->chosen = i == 0;
        if (i > 0)
            option->text = *why.reason
                               ? tg_arena_format(&call->arena, "it had no room (%s)", why.reason)
                               : "it had room";
        MESSAGE_ADD(&call->arena, explanation, options, option);
    }
    if (!target->one_task && target->job.task_count > 1)
        tg_buffer_printf(text, " What follows is about the tasks that started last.");
    grounds_explain(grounds, text);
}

int handle_why(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    struct target target;
    if (target_find(scheduler, call, call->request->why, &target, err) < 0)
        return -1;
    Triga__Explanation *explanation = CALL_REPLY(call, EXPLANATION, explanation, explanation);
    explanation->status = target_status(scheduler, call, &target);

    struct core_why *why = tg_arena_calloc(&call->arena, 1, sizeof *why);
    if (!status_has_ended(explanation->status->state))
        core_why(scheduler->core, scheduler_now(scheduler), target.job.id, why);

    struct tg_buffer text = {0};
    if (why->reason && explanation->status->tasks->queued > 0) {
        describe_wait(scheduler, why, &text);
        add_present_options(scheduler, call, &target, why, explanation);
    } else if (explanation->status->state != TRIGA__STATE__QUEUED) {
        describe_run(explanation->status, &text);
        add_past_options(scheduler, call, &target, explanation, &text);
    }
    gang_notes_explain(scheduler, target.job.id, &text);
    evictions_explain(scheduler, &target, &text);
    struct core_waiting waiting;
    if (core_find_waiting(scheduler->core, scheduler_now(scheduler), target.job.id, &waiting)) {
        node_notes_add(&text, scheduler, &waiting);
        slurm_explain(scheduler->slurm, &waiting, &text);
    }
    explanation->text = tg_arena_strdup(&call->arena, tg_buffer_text(&text));
    tg_buffer_fini(&text);
    return CALL_DONE;
}
