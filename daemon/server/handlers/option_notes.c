#include "daemon/server/handlers/option_notes.h"

#include <math.h>

#include "daemon/server/learning/grounds.h"
#include "daemon/server/rows.h"
#include "db/attempts.h"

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

static const char *shape_of(struct call *call, const struct target *target, uint32_t option)
{
    size_t count;
    const char **shapes = rows_split(target->job.options, &count, &call->arena);
    return option < count ? shapes[option] : "";
}

void option_notes_add_present(const struct scheduler *scheduler, struct call *call,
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

void option_notes_add_past(const struct scheduler *scheduler, struct call *call,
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
