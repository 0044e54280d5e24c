/* Random events, faults and restarts. The ledger checks every decision, and truth.c every reason.
 *
 * Each policy gets RANDOM_EVENTS events, in episodes with a seed each. A failure names its seed,
 * and RANDOM_SEED=N runs that episode alone. */
#include <criterion/parameterized.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/macros.h"
#include "common/rng.h"
#include "tests/unit/core/gang_rig.h"
#include "tests/unit/core/shortcuts.h"
#include "tests/unit/core/truth.h"

TestSuite(random, .timeout = 3600);

enum {
    USUAL_EVENTS = 9000,
    EPISODE_EVENTS = 1500,
};

static const char *const policies[] = {"fifo", "advantage", "rl", "easy", "eft", "saf", "spf"};

static const char *const options[] = {
    "cpu",        "cpu=2",
    "cpu=4",      "cpu=0.5,mem=3100M",
    "mem=9G",     "gpu",
    "gpu=0.3",    "gpu=2,cpu=3",
    "gpu|cpu",    "model=v100|model=k80",
    "gpu=5,span", "cpu=11,mem=15G,span",
    "node=b",     "label=ssd,gpu",
    "npu",        "fpga,sim=yes|cpu=2",
    "gpu=4",
};

static const char *const gangs[] = {
    "2:cpu=2",           "3*:cpu",          "3:gpu=2|cpu=4",
    "2..5:gpu=0.3",      "1:gpu; 2..6:cpu", "1:label=ssd,gpu; 1:cpu=6; 0..3*:cpu,mem=3100M",
    "1..4:cpu=2,mem=5G",
};

struct run {
    struct rig *rig;
    struct ledger ledger;
    struct tg_rng rng;
    bool has_checkpoints;
    bool has_objectives;
};

static uint32_t below(struct run *run, size_t bound)
{
    return tg_rng_below(&run->rng, (uint32_t)bound);
}

static void submit(struct run *run)
{
    uint32_t user = below(run, 3);
    const char *argv[] = {options[below(run, 4)]};
    uint64_t parent = 1 + below(run, run->ledger.jobs.count);
    bool may_depend =
        run->ledger.jobs.count && ledger_job(&run->ledger, parent)->state == CORE_QUEUED;
    struct core_job spec = {
        .user = user,
        .signature =
            signature_make(&(struct signature_source){.user = user, .argv = argv, .argc = 1}),
        .after = &parent,
        .after_count = may_depend,
        .range_s = 30,
    };
    spec.priority = below(run, 4) ? 0 : (int32_t)below(run, 5) - 2;
    spec.priority_is_global = below(run, 4) == 0;
    spec.task_count = below(run, 2) ? 1 : 1 + below(run, LEDGER_TASKS);
    spec.retries = below(run, 3);
    spec.no_rerun = below(run, 8) == 0;
    spec.time_limit_s = below(run, 3) ? 0 : 1 + below(run, 20);
    spec.checkpoints = run->has_checkpoints && below(run, 2);
    spec.warm_key = below(run, 2) ? "model" : NULL;
    if (run->has_objectives && below(run, 3) == 0)
        spec.deadline_at = run->rig->now + 1 + below(run, 60);
    if (run->has_objectives && below(run, 4) == 0)
        spec.warm_key = CORE_FILES_KEY "data";
    if (below(run, 4) == 0) {
        rig_gang(run->rig, &run->ledger, gangs[below(run, TG_COUNT(gangs))], spec);
        return;
    }
    spec.most_running = below(run, 4) ? 0 : 1 + below(run, 3);
    ledger_submit(&run->ledger, run->rig, options[below(run, TG_COUNT(options))], spec);
}

/* Reports some of an attempt's tasks, in any order and perhaps twice, and perhaps its end. */
static void progress(struct run *run)
{
    if (run->ledger.open.count == 0)
        return;
    struct core_attempt *open = &run->ledger.open.items[below(run, run->ledger.open.count)];
    double ran_s = run->rig->now - open->started_at;
    if (below(run, 4) == 0 && core_task_saved(run->rig->core, open->id, open->range.first, ran_s))
        open->saved_s = ran_s;
    struct core_attempt attempt = *open;
    for (uint32_t i = below(run, 2 * attempt.range.count + 1); i > 0; i--) {
        enum core_outcome outcome =
            below(run, 4) ? CORE_TASK_SUCCEEDED : below(run, CORE_TASK_LOST + 1);
        if (attempt.eviction.reason[0] && below(run, 2))
            outcome = CORE_TASK_EVICTED;
        ledger_report(&run->ledger, run->rig, &attempt,
                      attempt.range.first + below(run, attempt.range.count), outcome);
        ledger_take_decisions(&run->ledger, run->rig);
    }
    struct core_attempt_end end = {.attempt = attempt.id, .lost = below(run, 12) == 0};
    if (below(run, 4))
        HOLDS(core_attempt_ended(run->rig->core, run->rig->now, &end));
}

static void set_held(struct rig *rig, struct ledger_job *job, bool held)
{
    bool changes = job->state == CORE_QUEUED && job->spec.held != held;
    HOLDS(core_hold_job(rig->core, rig->now, job->spec.id, held) == changes);
    job->spec.held ^= changes;
}

static void amend(struct run *run, uint64_t id)
{
    if (id - 1 >= run->ledger.jobs.count)
        return;
    struct rig *rig = run->rig;
    struct ledger_job *job = ledger_job(&run->ledger, id);
    ledger_retry(&run->ledger, rig, job);
    set_held(rig, job, below(run, 4) == 0);

    struct core_update update = {.priority = (int32_t)below(run, 3) - 1};
    update.priority_is_global = below(run, 4) == 0;
    update.time_limit_s = 10 * below(run, 3);
    if (below(run, 2) && core_update_job(rig->core, rig->now, id, &update)) {
        job->spec.priority = update.priority;
        job->spec.priority_is_global = update.priority_is_global;
        job->spec.time_limit_s = update.time_limit_s;
    }
}

static void disturb(struct run *run)
{
    struct rig *rig = run->rig;
    uint32_t node = 1 + below(run, rig->nodes);
    uint64_t job = rig->jobs - below(run, 20);
    switch (below(run, 10)) {
    case 0:
        core_cancel_job(rig->core, rig->now, job);
        break;
    case 1:
        core_cancel_task(rig->core, rig->now, job, below(run, 4));
        break;
    case 2:
        core_device_health(rig->core, node, "gpu0", below(run, 3));
        break;
    case 3:
        core_node_warm(rig->core, node, (const char *[]){"model"}, below(run, 2));
        break;
    case 4:
        if (below(run, 3) == 0)
            ledger_restore(&run->ledger, rig);
        break;
    case 5:
        terms_disturb(&run->ledger.terms, rig, &run->rng);
        break;
    case 6:
        amend(run, job);
        break;
    default:
        core_node_link(rig->core, rig->now, node, below(run, 4));
    }
}

/* The long answer agrees with the short one, which truth.c has checked. */
static void ask_why(struct run *run)
{
    struct rig *rig = run->rig;
    uint64_t job = rig->jobs - below(run, 30);
    struct core_glance glance;
    struct core_why why;
    if (!core_why(rig->core, rig->now, job, &why))
        return;
    HOLDS(core_glance(rig->core, rig->now, job, &glance) && glance.reason == why.reason);
    HOLDS(why.option_count > 0 && !(why.expected_start < rig->now));
}

static void pass(struct run *run)
{
    struct rig *rig = run->rig;
    ledger_take_decisions(&run->ledger, rig);
    for (uint32_t node = 1; node <= rig->nodes; node++) {
        struct core_node_status status;
        if (core_node_status(rig->core, node, &status) && status.connected)
            core_node_heard(rig->core, rig->now, node);
    }
    do {
        core_schedule(rig->core, rig->now);
        ledger_take_decisions(&run->ledger, rig);
    } while (core_next_wake(rig->core) <= rig->now);
    truth_check(&run->ledger, rig);
    shortcuts_check_lanes(rig);
}

static void add_nodes(struct rig *rig, double ends_at, bool one_is_private)
{
    NODE(rig, "a", "cpu=4,mem=16G,gpu=2,model=v100,label=ssd", .id = 1);
    NODE(rig, "b", "cpu=8,mem=8G,gpu=4,model=k80", .id = 2);
    NODE(rig, "c", "cpu=2,mem=32G,gpu=2,model=k80", .id = 3, .ends_at = ends_at);
    NODE(rig, "d", "cpu=2,mem=1G,fpga=1,sim=yes", .id = 4);
    NODE(rig, "e", "cpu=4,mem=16G", .id = 5, .has_only_user = one_is_private, .only_user = 1);
    rig->nodes = 5;
}

/* Each wait outlasts any quarantine, reservation or back-off. */
static void run_until_idle(struct run *run)
{
    struct rig *rig = run->rig;
    do {
        while (run->ledger.open.count) {
            struct core_attempt attempt = run->ledger.open.items[0];
            for (uint32_t i = 0; i < attempt.range.count; i++)
                ledger_report(&run->ledger, rig, &attempt, attempt.range.first + i,
                              CORE_TASK_SUCCEEDED);
            rig_close(rig, attempt.id);
            pass(run);
        }
        rig->now += 1000;
        pass(run);
    } while (run->ledger.open.count);
}

/* With the faults over, every job must end unless it, or a parent, fits nowhere or passes a limit
 * by itself. */
static void run_out(struct run *run)
{
    struct rig *rig = run->rig;
    add_nodes(rig, 0, false);
    TG_FOREACH (job, &run->ledger.jobs)
        set_held(rig, job, false);
    run_until_idle(run);
    TG_FOREACH (job, &run->ledger.jobs) {
        const char *reason = rig_reason(rig, job->spec.id);
        if (!strstr("ended never_fits limit dependency", reason))
            cr_assert_fail("%sjob %" PRIu64 " (%s) is left waiting for '%s'", rig_context,
                           job->spec.id, shape_text(job->spec.options).text, reason);
    }
    terms_lift_limits(&run->ledger.terms, rig->core);
    run_until_idle(run);

    TG_FOREACH (job, &run->ledger.jobs) {
        if (strcmp(job->spec.options->device_type, "npu") == 0)
            core_cancel_job(rig->core, rig->now, job->spec.id);
    }
    ledger_take_decisions(&run->ledger, rig);
    TG_FOREACH (job, &run->ledger.jobs)
        HOLDS(job->state != CORE_QUEUED);
}

/* Returns how many attempts it had. */
static size_t play_episode(uint64_t seed)
{
    snprintf(rig_context, sizeof rig_context, "RANDOM_SEED=%" PRIu64 ": ", seed);
    bool has_objectives = seed / 4 % 2;
    struct run run = {
        .rig =
            RIG(.policy = policies[seed % TG_COUNT(policies)], .learns = true, .node_timeout_s = 20,
                .wait_bound_s = seed % 3 ? 25 : 0, .half_life_s = seed % 5 ? 100 : 0,
                .quarantine_s = 20, .energy_weight = has_objectives ? 0.4 * (double)(seed % 3) : 0,
                .deadline_headroom = has_objectives && seed % 5 == 1 ? 0.2 : 0,
                .placement = has_objectives ? CORE_PLACE_PACKED : CORE_PLACE_IN_ORDER,
                .is_live = seed / 8 % 2),
        .rng = tg_rng_seeded(seed),
        .has_checkpoints = seed / 2 % 2,
        .has_objectives = has_objectives,
    };
    add_nodes(run.rig, seed % 2 ? 500 : 0, seed / 3 % 2);
    for (int event = 0; event < EPISODE_EVENTS; event++) {
        uint32_t kind = below(&run, 10);
        run.rig->now += 0.5 * below(&run, 3);
        if (kind == 0)
            submit(&run);
        else if (kind <= 2)
            disturb(&run);
        else
            progress(&run);
        ledger_take_decisions(&run.ledger, run.rig);
        if (below(&run, 3)) {
            pass(&run);
            ask_why(&run);
        }
    }
    run_out(&run);
    shortcuts_check_nothing_is_under_way(run.rig);
    size_t attempts = run.ledger.records.count;
    ledger_fini(&run.ledger);
    rig_destroy(run.rig);
    return attempts;
}

ParameterizedTestParameters(random, events_keep_every_promise)
{
    static uint64_t indices[TG_COUNT(policies)];
    for (size_t i = 0; i < TG_COUNT(policies); i++)
        indices[i] = i;
    return cr_make_param_array(uint64_t, indices, TG_COUNT(policies));
}

ParameterizedTest(const uint64_t *policy, random, events_keep_every_promise)
{
    const char *only = getenv("RANDOM_SEED");
    if (only && *only) {
        if (strtoull(only, NULL, 10) % TG_COUNT(policies) == *policy)
            play_episode(strtoull(only, NULL, 10));
        return;
    }
    const char *wanted = getenv("RANDOM_EVENTS");
    uint64_t events = wanted ? strtoull(wanted, NULL, 10) : USUAL_EVENTS;
    size_t attempts = 0;
    for (uint64_t episode = 0; episode * EPISODE_EVENTS < events; episode++)
        attempts += play_episode(episode * TG_COUNT(policies) + *policy);
    cr_assert_gt(attempts, events / 10, "%s did too little", policies[*policy]);
}
