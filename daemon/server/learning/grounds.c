#include "daemon/server/learning/grounds.h"

#include <math.h>
#include <string.h>

#include "common/macros.h"
#include "common/units.h"
#include "daemon/server/rows.h"
#include "proto/message.h"

/* The core's reason for an option that had room. */
static const char had_room[] = "policy";

static Triga__Grounds__Option *pack_option(const struct core_why_option *why, double started_at,
                                           struct tg_arena *arena)
{
    Triga__Grounds__Option *option = message_new(arena, &triga__grounds__option__descriptor);
    option->option = why->option;
    option->type = (char *)why->type;
    option->model = (char *)why->model;
    option->simulated = why->simulated;
    option->reason = strcmp(why->reason, had_room) == 0 ? "" : (char *)why->reason;
    option->wait_s = (float)(why->expected_start - started_at);
    option->blocked_by = (uint64_t *)why->in_the_way;
    option->n_blocked_by = why->in_the_way_count;
    option->likely_s = why->estimate.likely_s;
    option->order_s = (float)why->estimate.order_s;
    option->p90_s = (float)why->estimate.p90_s;
    option->energy_j = (float)why->estimate.energy_j;
    option->basis = why->estimate.basis;
    option->runs = why->estimate.runs;
    option->device_runs = why->estimate.device_runs;
    option->is_trial = why->estimate.is_trial;
    return option;
}

struct sql_blob grounds_pack(const struct core_grounds *grounds, const char *policy,
                             double started_at, struct tg_arena *arena)
{
    if (!grounds)
        return (struct sql_blob){0};
    Triga__Grounds message = TRIGA__GROUNDS__INIT;
    message.policy = (char *)policy;
    message.overdue = grounds->overdue;
    for (size_t i = 0; i < grounds->option_count; i++)
        MESSAGE_ADD(arena, &message, options, pack_option(&grounds->options[i], started_at, arena));
    return rows_pack(&message, arena);
}

const Triga__Grounds *grounds_unpack(struct sql_blob blob, struct tg_arena *arena)
{
    struct tg_error err;
    const Triga__Grounds *grounds =
        blob.size ? message_unpack(arena, &triga__grounds__descriptor, blob.data, blob.size, &err)
                  : NULL;
    return grounds && grounds->n_options > 0 ? grounds : NULL;
}

static bool is_known(const Triga__Grounds__Option *option)
{
    return cost_is_known(&(struct cost_estimate){.basis = option->basis});
}

struct core_why_option grounds_option(const Triga__Grounds__Option *option)
{
    struct core_why_option why = {
        .option = option->option,
        .type = option->type,
        .model = option->model,
        .simulated = option->simulated,
        .reason = option->reason,
        .predicted_s = is_known(option) ? option->likely_s : NAN,
        .estimate = {.p90_s = option->p90_s,
                     .energy_j = option->energy_j,
                     .basis = TG_MIN(option->basis, (uint32_t)COST_BASIS_EXPECTED),
                     .runs = option->runs,
                     .device_runs = option->device_runs,
                     .is_trial = option->is_trial},
        .expected_start = option->wait_s,
        .in_the_way_count = TG_MIN(option->n_blocked_by, (size_t)CORE_WHY_JOBS),
    };
    for (size_t i = 0; i < why.in_the_way_count; i++)
        why.in_the_way[i] = option->blocked_by[i];
    return why;
}

/* A trial's time to order by is no prediction. */
static double expected_s(const Triga__Grounds__Option *option)
{
    return option->is_trial ? option->likely_s : option->order_s;
}

static const Triga__Grounds__Option *best_rival(const Triga__Grounds *grounds)
{
    const Triga__Grounds__Option *rival = NULL;
    for (size_t i = 1; i < grounds->n_options; i++)
        if (!rival || expected_s(grounds->options[i]) < expected_s(rival))
            rival = grounds->options[i];
    return rival;
}

static void name_rival(const Triga__Grounds__Option *rival, struct tg_buffer *text)
{
    tg_buffer_printf(text, "%s%s", *rival->model ? rival->model : rival->type,
                     rival->simulated ? " (simulated)" : "");
}

static void explain_passing_over(const Triga__Grounds *grounds, const Triga__Grounds__Option *rival,
                                 struct tg_buffer *text)
{
    tg_buffer_printf(text, " It would have been faster on ");
    name_rival(rival, text);
    if (!*rival->reason)
        tg_buffer_printf(text, ", which had room, but the %s policy ranked this move higher.",
                         grounds->policy);
    else if (isfinite(rival->wait_s) && rival->wait_s > 0)
        tg_buffer_printf(
            text, ", but that meant waiting about %s, and the %s policy chose to start at once.",
            tg_duration_text(rival->wait_s).text, grounds->policy);
    else
        tg_buffer_printf(text, ", but that was not free, and the %s policy chose to start at once.",
                         grounds->policy);
}

void grounds_explain(const Triga__Grounds *grounds, struct tg_buffer *text)
{
    const Triga__Grounds__Option *taken = grounds->options[0];
    const Triga__Grounds__Option *rival = best_rival(grounds);
    if (!rival) {
        tg_buffer_printf(text, " No other kind of device could run it.");
    } else if (grounds->overdue) {
        tg_buffer_printf(text,
                         " It had waited past the bound, so it went where it should end first.");
    } else if (taken->is_trial) {
        tg_buffer_printf(text, " This was a trial: such work had hardly run on this device, and "
                               "measuring it there was cheap.");
    } else if (!is_known(taken)) {
        tg_buffer_printf(text,
                         " Nothing like it had run yet, so the choice rested on what was free "
                         "and on how fast the devices are for other work.");
    } else if (expected_s(taken) <= expected_s(rival)) {
        tg_buffer_printf(text, " It was predicted to be fastest there: %s, against %s on ",
                         tg_duration_text(taken->likely_s).text,
                         tg_duration_text(rival->likely_s).text);
        name_rival(rival, text);
        tg_buffer_printf(text, ".");
    } else {
        explain_passing_over(grounds, rival, text);
    }
}
