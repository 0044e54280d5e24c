/* One job over slots of different speeds: its ranges, and races for the last of them. */
#include "common/alloc.h"
#include "common/macros.h"
#include "tests/unit/core/rig.h"

TestSuite(spread, .timeout = 60);

/* Node a has taken 0-3, at a quarter of a second each, and b has ended the rest. */
static struct rig *with_a_straggler(struct core_job job)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    NODE(rig, "b", "cpu=1");
    job.task_count = 8;
    job.size = 0.25;
    job.range_s = 1;
    rig_submit(rig, "cpu", job);
    EXPECT(rig, "start 1.0-3 on a; start 1.4-5 on b");
    for (uint32_t attempt = 2, task = 4; attempt <= 4; attempt++) {
        do
            rig_report(rig, attempt, task++, CORE_TASK_SUCCEEDED);
        while (task == 5);
        rig_close(rig, attempt);
        rig_pass(rig);
    }
    return rig;
}

Test(spread, ranges_are_in_proportion_to_speed)
{
    struct rig *rig = RIG(.policy = "fifo");
    NODE(rig, "fast", "gpu=1,model=v100");
    NODE(rig, "slow", "gpu=1,model=k80");
    SUBMIT(rig, "gpu", .task_count = 100, .size = 0.001, .range_s = 100);
    EXPECT(rig, "start 1.0-79 on fast/gpu0; start 1.80-83 on slow/gpu0");
    rig_destroy(rig);
}

Test(spread, a_late_range_is_copied_from_the_back_and_the_first_result_counts)
{
    struct rig *rig = with_a_straggler((struct core_job){.repeatable = true});
    rig->now = 0.4;
    EXPECT(rig, "");
    rig->now = 1;
    EXPECT(rig, "start 1.2-3 on b");
    cr_assert_eq(rig_report(rig, 5, 0, CORE_TASK_SUCCEEDED), CORE_IGNORED);
    cr_assert_eq(rig_report(rig, 1, 2, CORE_TASK_SUCCEEDED), CORE_FINAL);
    cr_assert_eq(rig_report(rig, 5, 2, CORE_TASK_SUCCEEDED), CORE_IGNORED);
    cr_assert_eq(rig_report(rig, 5, 3, CORE_TASK_SUCCEEDED), CORE_FINAL);
    cr_assert_eq(rig_report(rig, 1, 3, CORE_TASK_SUCCEEDED), CORE_IGNORED);
    rig_close(rig, 5);

    rig->now = 3;
    EXPECT(rig, "start 1.1 on b");
    cr_assert_eq(rig_report(rig, 6, 1, CORE_TASK_DEVICE_FAULT), CORE_IGNORED);
    cr_assert_eq(rig_report(rig, 6, 1, CORE_TASK_FAILED), CORE_FINAL);
    rig_close(rig, 6);
    rig->now = 4;
    EXPECT(rig, "start 1.0 on b");
    cr_assert_eq(rig_report(rig, 7, 0, CORE_TASK_SUCCEEDED), CORE_FINAL);
    EXPECT(rig, "stop 1.0-3; 1 failed (bad)");
    cr_assert(rig_attempt(rig, 1)->outrun);
    rig_destroy(rig);
}

Test(spread, a_copy_is_stopped_once_it_has_nothing_to_win)
{
    struct rig *rig = with_a_straggler((struct core_job){.repeatable = true});
    rig->now = 1;
    EXPECT(rig, "start 1.2-3 on b");
    rig_finish(rig, 1);
    EXPECT(rig, "1 done; stop 1.2-3");
    rig_destroy(rig);
}

Test(spread, other_tasks_never_run_twice_on_purpose)
{
    const struct core_job jobs[] = {{.repeatable = false}, {.repeatable = true, .no_rerun = true}};
    for (size_t i = 0; i < TG_COUNT(jobs); i++) {
        struct rig *rig = with_a_straggler(jobs[i]);
        rig->now = 100;
        EXPECT(rig, "");
        rig_destroy(rig);
    }
}

enum {
    TASKS = 20000
};

/* Slots that report each task when it ends. */
struct race {
    struct rig *rig;
    const double *task_s;     /* by node */
    uint32_t next_task[1024]; /* by attempt, within its range */
    uint8_t results[TASKS];
    uint32_t ended;
};

static void advance(struct race *race, const struct core_attempt *attempt)
{
    struct rig *rig = race->rig;
    double task_s = race->task_s[attempt->shares->node - 1];
    HOLDS(attempt->id < TG_COUNT(race->next_task));
    uint32_t *next = &race->next_task[attempt->id];
    bool overran = false;
    while (!overran && *next < attempt->range.count &&
           attempt->started_at + (*next + 1) * task_s <= rig->now) {
        struct core_result result = {attempt->id, attempt->range.first + (*next)++,
                                     .run_s = task_s};
        if (core_task_ended(rig->core, rig->now, &result) == CORE_FINAL) {
            race->results[result.task]++;
            race->ended++;
        }
        overran = *next * task_s >= attempt->hand_back_s;
    }
    if (overran || attempt->stopping || *next == attempt->range.count)
        rig_close(rig, attempt->id);
}

/* With the real cost model, from nothing. Returns the job's time over the least possible. */
static double run_race(const char *policy, const double task_s[4])
{
    struct race *race = TG_NEW(struct race);
    struct rig *rig = RIG(.policy = policy, .learns = true);
    *race = (struct race){.rig = rig, .task_s = task_s};
    NODE(rig, "a", "cpu=1", .cpu_model = "epyc");
    NODE(rig, "b", "cpu=1", .cpu_model = "cortex");
    NODE(rig, "c", "gpu=1,model=k80");
    NODE(rig, "d", "fpga=1");
    SUBMIT(rig, "cpu|gpu|fpga", .task_count = TASKS, .range_s = 1, .repeatable = true);
    for (; race->ended < TASKS; rig->now += 0.005) {
        size_t count;
        struct core_open_attempt *open = core_job_attempts(rig->core, 1, &count);
        for (size_t i = 0; i < count; i++)
            advance(race, open[i].attempt);
        free(open);
        rig_pass(rig);
    }
    for (size_t i = 0; i < TASKS; i++)
        HOLDS(race->results[i] == 1);
    double ratio =
        rig->now / TASKS * (1 / task_s[0] + 1 / task_s[1] + 1 / task_s[2] + 1 / task_s[3]);
    rig_destroy(rig);
    free(race);
    return ratio;
}

Test(spread, devices_finish_together_and_a_slow_one_delays_nothing)
{
    static const char *const policies[] = {"rl", "advantage", "eft", "fifo"};
    static const double speeds[][4] = {
        {0.003, 0.03, 0.001, 0.01},
        {0.002, 0.004, 0.002, 60},
        {0.002, 1000, 0.05, 3},
    };
    for (size_t i = 0; i < TG_COUNT(policies); i++) {
        for (size_t k = 0; k < TG_COUNT(speeds); k++) {
            double ratio = run_race(policies[i], speeds[k]);
            cr_expect_lt(ratio, 1.05, "%s took %.3f times the least on cluster %zu", policies[i],
                         ratio, k);
        }
    }
}
