/* The account that goes with a job's reasons: what is in its way, and until when. */
#include "daemon/core/inspect.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/macros.h"
#include "daemon/core/fair.h"
#include "daemon/core/forecast.h"
#include "daemon/core/gang.h"
#include "daemon/core/inquiry.h"
#include "daemon/core/lineup.h"

static void add_in_the_way(struct core_why_option *option, uint64_t job)
{
    for (size_t i = 0; i < option->in_the_way_count; i++)
        if (option->in_the_way[i] == job)
            return;
    if (option->in_the_way_count < CORE_WHY_JOBS)
        option->in_the_way[option->in_the_way_count++] = job;
}

static void blame_running(struct core_why_option *option, const struct demand *demand,
                          const struct node *node)
{
    for (const struct booking *booking = node->bookings; booking; booking = booking->next)
        if (booking->device_pool == demand->pool ||
            (demand->part.cpu_milli && booking->share->cpu_milli) ||
            (demand->part.memory_bytes && booking->share->memory_bytes))
            add_in_the_way(option, booking->job);
}

static void blame_outranking(struct core_why_option *option, const struct inquiry *inquiry,
                             const struct pool *pool)
{
    TG_FOREACH (lane, &inquiry->core->queue.lanes) {
        const struct job *first = heap_first(&(*lane)->by_rank);
        if (!job_outranks(first, inquiry->job))
            continue;
        TG_FOREACH (choice, &first->request->choices)
            if (choice->possible && choice->demand.pool == pool)
                add_in_the_way(option, first->id);
    }
}

static void blame_leaving(struct core_why_option *option, const struct core *core,
                          const struct clearance *clearance)
{
    TG_FOREACH (id, &clearance->awaited) {
        const struct attempt *attempt = attempts_find(&core->attempts, *id);
        if (!attempt || !attempt->job)
            continue;
        add_in_the_way(option, attempt->shown.job);
        double gone_at = attempt->shown.eviction.at + attempt_move_s(core, attempt) / 2;
        option->expected_start = fmax(option->expected_start, gone_at);
    }
}

/* Fills in the jobs in the way, and the start that they alone would allow. */
static void look_ahead(struct core_why_option *option, const struct inquiry *inquiry, size_t choice,
                       enum reason reason)
{
    const struct core *core = inquiry->core;
    struct search search = outlook_search(&inquiry->outlook, choice);
    const struct pool *pool = search.demand->pool;
    option->expected_start = inquiry->outlook.now;
    if (reason == REASON_PREEMPTING) {
        blame_leaving(option, core, clearances_find(&core->clearances, inquiry->job->id, choice));
    } else if (reason == REASON_PROMISED) {
        TG_FOREACH (clearance, &core->clearances)
            if (node_member(cluster_find(&core->cluster, clearance->room.shares.items->node), pool))
                add_in_the_way(option, clearance->job);
    } else if (reason == REASON_PRIORITY) {
        blame_outranking(option, inquiry, pool);
    } else if (reason == REASON_RESERVED || reason == REASON_FAIR_SHARE) {
        TG_FOREACH (hold, &core->holds) {
            if ((*hold)->job == inquiry->job->id ||
                ((*hold)->node && !node_member((*hold)->node, pool)))
                continue;
            add_in_the_way(option, (*hold)->job);
            option->expected_start = fmax(option->expected_start, (*hold)->until);
        }
    } else if (reason == REASON_RESOURCES) {
        search.is_hasty = inquiry->is_hasty;
        struct forecast forecast = forecast_room(&core->cluster, &search, inquiry->outlook.now);
        option->expected_start = forecast.at;
        if (forecast.node)
            blame_running(option, search.demand, forecast.node);
        else if (pool->releases.count)
            blame_running(option, search.demand,
                          core->cluster.nodes.items[pool->releases.items->tag]);
    }
}

static struct core_why_option explain_choice(const struct inquiry *inquiry, size_t choice,
                                             enum reason reason)
{
    const struct pool *pool = inquiry_demand(inquiry, choice)->pool;
    struct core_why_option option = {
        .option = inquiry->job->request->choices.items[choice].option,
        .type = pool->type,
        .model = pool->model,
        .simulated = pool->simulated,
        .reason = reason_word(reason),
        .predicted_s = estimate_shown_s(&inquiry->estimates->items[choice]),
        .estimate = inquiry->estimates->items[choice],
        .expected_start = NAN,
    };
    snprintf(option.detail, sizeof option.detail, "%s", reason_sentence(reason));
    if (reason <= REASON_RESOURCES)
        look_ahead(&option, inquiry, choice, reason);
    if (reason == REASON_QUARANTINE || reason == REASON_NODE_RESERVED)
        option.expected_start = inquiry_closure(inquiry, choice).until;
    if (reason == REASON_LIMIT) {
        struct blocker blocker =
            job_blocker(inquiry->job, &inquiry->job->request->choices.items[choice]);
        if (blocker.meter)
            blocker_describe(&blocker, option.detail, sizeof option.detail);
    }
    return option;
}

static struct core_why_option *add_misfit(struct core_why *why, const struct request_key *key,
                                          uint32_t index)
{
    const struct shape *shape = &key->options[index];
    struct core_why_option *option = &why->options[why->option_count++];
    *option = (struct core_why_option){
        .option = index,
        .type = *shape->device_type ? shape->device_type : "cpu",
        .reason = reason_word(REASON_NEVER_FITS),
        .predicted_s = NAN,
        .estimate = estimate_none,
        .expected_start = NAN,
    };
    return option;
}

/* An option that no node could run gets one entry, which says what is missing. */
static void explain_misfits(struct core_why *why, const struct inquiry *inquiry)
{
    const struct request_key *key = inquiry->job->request->key;
    for (uint32_t index = 0; index < key->option_count; index++) {
        const struct shape *shape = &key->options[index];
        struct tg_error why_not;
        if (why->option_count == CORE_WHY_OPTIONS ||
            core_could_fit(inquiry->core, key->user, shape, &why_not))
            continue;
        struct core_why_option *option = add_misfit(why, key, index);
        snprintf(option->detail, sizeof option->detail, "%.*s", (int)sizeof option->detail - 1,
                 why_not.message);
    }
    const struct cast *cast = inquiry->job->request->cast;
    if (cast && why->option_count == 0)
        snprintf(add_misfit(why, key, 0)->detail, sizeof why->options->detail,
                 "each member fits, but the nodes cannot hold all %u at once%s",
                 cast_least_members(cast),
                 cast->cpus_per_sm > 0 ? " with as many CPUs as --cpus-per-sm asks for" : "");
}

/* For each choice, the wait that the jobs ahead in the queue impose; NAN if it is not in the plan.
 */
static double *plan_waits(const struct inquiry *inquiry)
{
    double *waits_s = tg_calloc(inquiry->estimates->count, sizeof *waits_s);
    bool is_held = guard_find_hold(inquiry->core, inquiry->job->id) ||
                   clearances_count(&inquiry->core->clearances, inquiry->job->id);
    for (size_t i = 0; i < inquiry->estimates->count; i++)
        waits_s[i] = is_held ? 0 : NAN;
    if (is_held || inquiry->job->seat.tasks == 0)
        return waits_s;

    struct lineup lineup;
    lineup_make(&lineup, inquiry->core, inquiry->outlook.now);
    for (size_t i = 0; i < lineup.view.picks.count; i++)
        if (lineup.view.picks.items[i].job == inquiry->job)
            waits_s[lineup.view.picks.items[i].choice] = lineup.plan.moves.items[i].start_s;
    lineup_fini(&lineup);
    return waits_s;
}

static void explain_choices(struct core_why *why, const struct inquiry *inquiry)
{
    double *waits_s = plan_waits(inquiry);
    double first_end = INFINITY;
    for (size_t i = 0; i < inquiry->estimates->count && why->option_count < CORE_WHY_OPTIONS; i++) {
        if (!demand_is_known_to_fit(inquiry_demand(inquiry, i), &inquiry->core->cluster))
            continue;
        enum reason reason = inquiry_reason(inquiry, i);
        struct core_why_option option = explain_choice(inquiry, i, reason);
        if (reason == REASON_QUARANTINE || reason == REASON_NODE_RESERVED)
            waits_s[i] = 0;
        bool is_foreseen = isfinite(option.expected_start) && isfinite(waits_s[i]);
        option.expected_start =
            is_foreseen ? fmax(option.expected_start, inquiry->outlook.now + waits_s[i]) : NAN;
        if (option.expected_start + option.estimate.order_s < first_end) {
            first_end = option.expected_start + option.estimate.order_s;
            why->expected_start = option.expected_start;
        }
        why->options[why->option_count++] = option;
    }
    free(waits_s);
}

static void explain_time_outside_queue(struct core_why *why, const struct inquiry *inquiry)
{
    const struct progress *progress = inquiry->job->progress;
    TG_FOREACH (id, &progress->parents) {
        const struct job *parent = jobs_find(&inquiry->core->jobs, *id);
        if (parent && !parent->has_ended && why->parent_count < CORE_WHY_JOBS)
            why->parents[why->parent_count++] = *id;
    }
    for (const struct retry *retry = progress->retries; retry; retry = retry->hh.next)
        if (retry->phase == RETRY_BACKING_OFF)
            why->expected_start =
                fmin(why->expected_start, fmax(retry->state.not_before, inquiry->outlook.now));
}

bool core_why(struct core *core, double now, uint64_t job, struct core_why *why)
{
    struct inquiry inquiry;
    if (!inquiry_open(&inquiry, core, job, now))
        return false;
    queue_raise_bars(&core->queue, &core->cluster);
    struct core_glance glance = inquiry_glance(&inquiry);
    const struct hold *hold = guard_find_hold(core, job);
    *why = (struct core_why){
        .reason = glance.reason,
        .predicted_s = glance.predicted_s,
        .expected_start = NAN,
        .overdue = guard_is_overdue(core, inquiry.job, now),
        .reserved_node = hold && hold->node ? hold->node->spec.id : CORE_NO_NODE,
    };
    explain_choices(why, &inquiry);
    explain_misfits(why, &inquiry);
    if (inquiry.job->seat.tasks > 0)
        why->users_ahead = fair_users_ahead(core, inquiry.job, now);
    else if (!inquiry.job->held && !job_is_full(inquiry.job))
        explain_time_outside_queue(why, &inquiry);
    free(inquiry.estimates);
    return true;
}

struct core_grounds *why_grounds(struct core *core, struct job *job, struct estimates *estimates,
                                 size_t choice, double now)
{
    struct inquiry inquiry = {core, job, estimates,
                              outlook_of(&core->cluster, &core->holds, job, estimates, now),
                              .is_hasty = true};
    size_t most = TG_MIN(estimates->count, (size_t)CORE_WHY_OPTIONS);
    struct core_grounds *grounds = tg_calloc(1, sizeof *grounds + most * sizeof *grounds->options);
    grounds->overdue = guard_is_overdue(core, job, now);
    grounds->options[grounds->option_count++] = explain_choice(&inquiry, choice, REASON_POLICY);
    for (size_t i = 0; i < estimates->count && grounds->option_count < most; i++) {
        enum reason reason = i == choice ? REASON_NONE : inquiry_reason(&inquiry, i);
        if (reason < REASON_NEVER_FITS)
            grounds->options[grounds->option_count++] = explain_choice(&inquiry, i, reason);
    }
    return grounds;
}

const struct core_grounds *core_why_started(const struct core *core, uint64_t attempt)
{
    const struct attempt *found = attempts_find(&core->attempts, attempt);
    return found ? found->grounds : NULL;
}
