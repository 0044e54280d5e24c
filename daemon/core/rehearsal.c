#include "daemon/core/rehearsal.h"

#include "common/macros.h"
#include "daemon/core/inspect.h"
#include "daemon/core/restore.h"
#include "daemon/core/state.h"

enum {
    MOST_STEPS = 4000
};

struct ending {
    uint64_t attempt;
    double at;
    bool is_known;
};

struct rehearsal {
    struct core *real;
    struct core *core;
    struct cost_model cost; /* Both ask the real ones, and teach them nothing. */
    struct policy policy;
    TG_ARRAY(struct ending) endings;
    double now;
    bool knows_the_time;
    uint64_t first_job;
    size_t jobs_left;
    struct core_prospect *prospects;
};

static void predict(struct cost_model *model, const struct cost_query *query,
                    const struct cost_target *targets, size_t count,
                    struct cost_estimate *estimates)
{
    struct cost_model *real = TG_CONTAINER(model, struct rehearsal, cost)->real->config.cost;
    real->predict(real, query, targets, count, estimates);
}

static void observe(struct cost_model *model TG_UNUSED, const struct cost_record *record TG_UNUSED)
{
}

static const struct policy_move *choose(struct policy *policy, const struct policy_view *view)
{
    struct policy *real = TG_CONTAINER(policy, struct rehearsal, policy)->real->config.policy;
    return real->choose(real, view);
}

static void copy_attempt(struct rehearsal *rehearsal, const struct attempt *attempt)
{
    struct core_attempt copy = attempt->shown;
    double ends_at = fmax(attempt->bookings->ends_at, rehearsal->now);
    copy.range.count = 1;
    copy.predicted_s = ends_at - copy.started_at;
    struct tg_error never;
    core_restore_attempt(rehearsal->core, &copy, 0, 0, &never);
    TG_PUSH(&rehearsal->endings,
            (struct ending){copy.id, ends_at, !isnan(attempt->shown.predicted_s)});
}

/* A node that is closed to the user gets no link. */
static void copy_node(struct rehearsal *rehearsal, const struct node *node, uint32_t user)
{
    struct core *core = rehearsal->core;
    struct tg_error never;
    core_put_node(core, rehearsal->now, &node->spec, &never);
    core_node_link(core, rehearsal->now, node->spec.id,
                   node_takes_work(node) && node_admits(node, user));
    TG_FOREACH (device, &node->devices)
        if (device_usable_milli(*device) == 0)
            core_device_health(core, node->spec.id, (*device)->name, false);
}

static void copy_limits(struct account *copy, const struct account *real)
{
    copy->has_limits = real->has_limits;
    TG_FOREACH (meter, &real->meters)
        account_meter(copy, meter->resource)->limit = meter->limit;
}

static void copy_terms(struct rehearsal *rehearsal, uint32_t user)
{
    const struct account *real = accounts_find_user(&rehearsal->real->accounts, user);
    if (!real)
        return;
    struct accounts *accounts = &rehearsal->core->accounts;
    copy_limits(accounts_user(accounts, user), real);
    TG_FOREACH (group, &real->groups) {
        struct account *copy = accounts_group(accounts, (*group)->group);
        copy_limits(copy, *group);
        account_join_group(accounts_user(accounts, user), copy);
    }
}

static void set_stage(struct rehearsal *rehearsal, uint32_t user)
{
    const struct core *real = rehearsal->real;
    rehearsal->cost = (struct cost_model){.predict = predict, .observe = observe};
    rehearsal->policy = *real->config.policy;
    rehearsal->policy.choose = choose;
    rehearsal->policy.arrived = NULL;
    struct core_config config = real->config;
    config.cost = &rehearsal->cost;
    config.policy = &rehearsal->policy;
    config.node_timeout_s = INFINITY;
    config.explains_starts = false;
    config.first_attempt_id = real->attempts.next_id;
    rehearsal->core = core_create(&config);

    copy_terms(rehearsal, user);
    TG_FOREACH (node, &real->cluster.nodes)
        if ((*node)->spec.id != CORE_NO_NODE)
            copy_node(rehearsal, *node, user);
    for (const struct attempt *attempt = real->attempts.table; attempt; attempt = attempt->hh.next)
        copy_attempt(rehearsal, attempt);
}

static void add_place(struct core_prospect *prospect, const struct core_attempt *attempt)
{
    struct core_place *place = prospect->places;
    struct core_place *end = place + prospect->place_count;
    while (place < end &&
           (place->node != attempt->shares->node || place->option != attempt->option))
        place++;
    if (place == prospect->places + CORE_PROSPECT_PLACES)
        return;
    prospect->place_count += place == end;
    *place = (struct core_place){attempt->shares->node, attempt->option,
                                 place->tasks + attempt->range.count};
}

static void take_start(struct rehearsal *rehearsal, const struct core_attempt *attempt)
{
    struct core_prospect *prospect = &rehearsal->prospects[attempt->job - rehearsal->first_job];
    if (prospect->place_count == 0) {
        prospect->start_at = rehearsal->knows_the_time ? rehearsal->now : NAN;
        prospect->predicted_s = attempt->predicted_s;
    }
    add_place(prospect, attempt);
    const struct cost_estimate *estimate = &attempt->estimate;
    double length_s = estimate->setup_s + estimate->likely_s * attempt->range.count;
    TG_PUSH(&rehearsal->endings,
            (struct ending){attempt->id, rehearsal->now + length_s, !isnan(attempt->predicted_s)});
}

static void take_decisions(struct rehearsal *rehearsal)
{
    struct core_decision decision;
    while (core_next_decision(rehearsal->core, &decision)) {
        if (decision.kind == CORE_START_ATTEMPT) {
            take_start(rehearsal, decision.attempt);
        } else if (decision.kind == CORE_STOP_ATTEMPT || decision.kind == CORE_EVICT_ATTEMPT) {
            TG_PUSH(&rehearsal->endings,
                    (struct ending){decision.attempt->id, rehearsal->now, true});
        } else if (decision.kind == CORE_JOB_ENDED) {
            rehearsal->prospects[decision.job - rehearsal->first_job].end_at =
                rehearsal->knows_the_time ? rehearsal->now : NAN;
            rehearsal->jobs_left--;
        }
    }
}

/* Work of unknown length ends last, so that it spoils only the times that depend on it. */
static struct ending take_next_ending(struct rehearsal *rehearsal)
{
    struct ending *next = rehearsal->endings.items;
    TG_FOREACH (ending, &rehearsal->endings)
        if (ending->is_known != next->is_known ? ending->is_known : ending->at < next->at)
            next = ending;
    struct ending taken = *next;
    *next = rehearsal->endings.items[--rehearsal->endings.count];
    return taken;
}

static void end_attempt(struct rehearsal *rehearsal, struct ending ending)
{
    struct core_open_attempt open;
    if (!core_find_attempt(rehearsal->core, ending.attempt, &open))
        return;
    rehearsal->now = fmax(rehearsal->now, ending.at);
    rehearsal->knows_the_time &= ending.is_known;
    struct core_range range = open.attempt->range;
    for (uint32_t i = 0; i < range.count && !open.attempt->eviction.reason[0]; i++)
        core_task_ended(rehearsal->core, rehearsal->now,
                        &(struct core_result){.attempt = ending.attempt, .task = range.first + i});
    core_attempt_ended(rehearsal->core, rehearsal->now,
                       &(struct core_attempt_end){.attempt = ending.attempt});
}

static void play(struct rehearsal *rehearsal)
{
    for (size_t step = 0; step < MOST_STEPS && rehearsal->jobs_left > 0; step++) {
        core_schedule(rehearsal->core, rehearsal->now);
        take_decisions(rehearsal);
        if (core_next_wake(rehearsal->core) <= rehearsal->now)
            continue;
        if (rehearsal->endings.count == 0)
            break;
        end_attempt(rehearsal, take_next_ending(rehearsal));
        take_decisions(rehearsal);
    }
}

size_t core_rehearse(struct core *core, double now, const struct core_job *jobs, size_t count,
                     struct core_prospect *prospects)
{
    struct rehearsal rehearsal = {
        .real = core,
        .now = now,
        .knows_the_time = true,
        .first_job = count ? jobs->id : 0,
        .prospects = prospects,
    };
    set_stage(&rehearsal, count ? jobs->user : 0);
    for (size_t i = 0; i < count; i++) {
        struct tg_error unused;
        prospects[i] = (struct core_prospect){.start_at = NAN, .end_at = NAN, .predicted_s = NAN};
        rehearsal.jobs_left += core_submit(rehearsal.core, now, &jobs[i], &unused) == 0;
    }
    play(&rehearsal);

    for (size_t i = 0; i < count; i++) {
        struct core_glance glance;
        if (prospects[i].place_count == 0 &&
            core_glance(rehearsal.core, rehearsal.now, jobs[i].id, &glance)) {
            prospects[i].reason = glance.reason;
            prospects[i].predicted_s = glance.predicted_s;
        }
    }
    core_destroy(rehearsal.core);
    TG_ARRAY_FREE(&rehearsal.endings);
    return core->queue.jobs.count;
}
