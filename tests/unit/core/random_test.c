/* Random events, faults and restarts. The ledger checks every decision; a failure replays from the
 * seed, which is the test's parameter. */
#include <criterion/parameterized.h>

#include "common/macros.h"
#include "common/rng.h"
#include "tests/unit/core/gang_rig.h"

TestSuite(random, .timeout = 120);

enum {
    SEEDS = 24,
    EVENTS = 1500,
};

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
    spec.warm_key = below(run, 2) ? "model" : NULL;
    if (below(run, 4) == 0)
        rig_gang(run->rig, &run->ledger, gangs[below(run, TG_COUNT(gangs))], spec);
    else
        ledger_submit(&run->ledger, run->rig, options[below(run, TG_COUNT(options))], spec);
}

/* Reports some of an attempt's tasks, in any order and perhaps twice, and perhaps its end. */
static void progress(struct run *run)
{
    if (run->ledger.open.count == 0)
        return;
    struct core_attempt attempt = run->ledger.open.items[below(run, run->ledger.open.count)];
    for (uint32_t i = below(run, 2 * attempt.range.count + 1); i > 0; i--) {
        enum core_outcome outcome =
            below(run, 4) ? CORE_TASK_SUCCEEDED : below(run, CORE_TASK_LOST + 1);
        ledger_report(&run->ledger, run->rig, &attempt,
                      attempt.range.first + below(run, attempt.range.count), outcome);
        ledger_take_decisions(&run->ledger, run->rig);
    }
    struct core_attempt_end end = {.attempt = attempt.id, .lost = below(run, 12) == 0};
    if (below(run, 4))
        HOLDS(core_attempt_ended(run->rig->core, run->rig->now, &end));
}

static void disturb(struct run *run)
{
    struct rig *rig = run->rig;
    uint32_t node = 1 + below(run, rig->nodes);
    uint64_t job = rig->jobs - below(run, 20);
    switch (below(run, 8)) {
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
    default:
        core_node_link(rig->core, rig->now, node, below(run, 4));
    }
}

/* A job has a reason exactly when a task waits, and a policy never leaves an idle cluster idle. */
static void ask_why(struct run *run)
{
    struct rig *rig = run->rig;
    uint64_t job = rig->jobs - below(run, 30);
    uint32_t counts[CORE_STATES];
    struct core_why why;
    if (!core_why(rig->core, rig->now, job, &why))
        return;
    HOLDS(core_job_tasks(rig->core, job, counts));
    HOLDS((why.reason != NULL) == (counts[CORE_QUEUED] > 0));
    HOLDS(why.option_count > 0 && !(why.expected_start < rig->now));
    HOLDS(run->ledger.open.count || !why.reason || strcmp(why.reason, "policy") != 0);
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
}

static void add_nodes(struct rig *rig, double ends_at)
{
    NODE(rig, "a", "cpu=4,mem=16G,gpu=2,model=v100,label=ssd", .id = 1);
    NODE(rig, "b", "cpu=8,mem=8G,gpu=4,model=k80", .id = 2);
    NODE(rig, "c", "cpu=2,mem=32G,gpu=2,model=k80", .id = 3, .ends_at = ends_at);
    NODE(rig, "d", "cpu=2,mem=1G,fpga=1,sim=yes", .id = 4);
    NODE(rig, "e", "cpu=4,mem=16G", .id = 5, .has_only_user = true, .only_user = 1);
    rig->nodes = 5;
}

/* With the faults over, every job must end unless it, or a parent, fits nowhere. */
static void run_out(struct run *run)
{
    struct rig *rig = run->rig;
    add_nodes(rig, 0);
    do {
        while (run->ledger.open.count) {
            struct core_attempt attempt = run->ledger.open.items[0];
            for (uint32_t i = 0; i < attempt.range.count; i++)
                ledger_report(&run->ledger, rig, &attempt, attempt.range.first + i,
                              CORE_TASK_SUCCEEDED);
            rig_close(rig, attempt.id);
            pass(run);
        }
        rig->now += 5;
        pass(run);
    } while (run->ledger.open.count);

    TG_FOREACH (job, &run->ledger.jobs) {
        if (strcmp(job->spec.options->device_type, "npu") == 0)
            core_cancel_job(rig->core, rig->now, job->spec.id);
    }
    ledger_take_decisions(&run->ledger, rig);
    TG_FOREACH (job, &run->ledger.jobs)
        HOLDS(job->state != CORE_QUEUED);
}

ParameterizedTestParameters(random, events_keep_every_promise)
{
    static uint64_t seeds[SEEDS];
    for (size_t i = 0; i < SEEDS; i++)
        seeds[i] = i;
    return cr_make_param_array(uint64_t, seeds, SEEDS);
}

ParameterizedTest(const uint64_t *seed, random, events_keep_every_promise)
{
    static const char *const policies[] = {"fifo", "advantage", "rl", "easy", "eft", "saf", "spf"};
    struct run run = {
        .rig = RIG(.policy = policies[*seed % 7], .learns = true, .node_timeout_s = 20,
                   .wait_bound_s = *seed % 3 ? 25 : 0),
        .rng = tg_rng_seeded(*seed),
    };
    add_nodes(run.rig, *seed % 2 ? 500 : 0);
    for (int event = 0; event < EVENTS; event++) {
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
    cr_assert_gt(run.ledger.records.count, 200, "seed %d did too little", (int)*seed);
    ledger_fini(&run.ledger);
    rig_destroy(run.rig);
}
