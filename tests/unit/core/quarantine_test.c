#include "tests/unit/core/rig.h"

TestSuite(quarantine, .timeout = 60);

static struct rig *rig_with_nodes(int count, const char *shape)
{
    struct rig *rig = RIG(.quarantine_s = 100);
    for (int i = 0; i < count; i++)
        NODE(rig, ((char[]){(char)('a' + i), 0}), shape);
    return rig;
}

/* Returns what the core then decides. */
static const char *run_one(struct rig *rig, const char *shape, enum core_outcome outcome)
{
    uint64_t job = SUBMIT(rig, shape, .no_rerun = true);
    rig_pass(rig);
    rig_end(rig, job, outcome);
    return rig_pass(rig);
}

static int count_quarantined(struct rig *rig)
{
    int count = 0;
    for (uint32_t node = 1; node <= rig->nodes; node++)
        count += core_quarantined_until(rig->core, node, NULL) > 0;
    return count;
}

Test(quarantine, three_faults_close_a_node_which_returns_and_is_closed_for_longer_next_time)
{
    struct rig *rig = rig_with_nodes(2, "cpu=1");
    for (int round = 1; round <= 2; round++) {
        for (int i = 1; i <= 3; i++)
            cr_assert_eq(strstr(run_one(rig, "node=a", CORE_TASK_LOST), "quarantine a") != NULL,
                         i == 3);
        uint64_t job = SUBMIT(rig, "node=a");
        EXPECT(rig, "");
        cr_assert_str_eq(rig_reason(rig, job), "quarantine");
        cr_assert_eq(core_next_wake(rig->core), rig->now + 100 * round);
        rig->now += 100 * round;
        rig_pass(rig);
        rig_end(rig, job, CORE_TASK_TIMED_OUT);
    }
    rig_destroy(rig);
}

Test(quarantine, a_success_clears_the_record_and_a_device_is_closed_alone)
{
    struct rig *rig = rig_with_nodes(1, "cpu=2,gpu=2");
    for (int i = 0; i < 9; i++)
        cr_assert_null(strstr(
            run_one(rig, "gpu", i % 3 ? CORE_TASK_DEVICE_FAULT : CORE_TASK_SUCCEEDED), "quara"));
    cr_assert_not_null(strstr(run_one(rig, "gpu", CORE_TASK_DEVICE_FAULT), "quarantine a/gpu0"));
    SUBMIT(rig, "gpu", .task_count = 2);
    EXPECT(rig, "start 11.0 on a/gpu1");
    core_pardon_node(rig->core, 1);
    EXPECT(rig, "start 11.1 on a/gpu0");
    rig_destroy(rig);
}

/* Ends whatever runs, until nothing does. `works` has a bit for each node where tasks succeed. */
static int play(struct rig *rig, uint32_t works, enum core_outcome otherwise)
{
    int failures = 0;
    for (int idle = 0; idle < 3; rig->now += 0.01) {
        rig_pass(rig);
        idle++;
        for (uint32_t node = 1; node <= rig->nodes; node++) {
            size_t count;
            struct core_open_attempt *open = core_node_attempts(rig->core, node, &count);
            for (size_t i = 0; i < count; i++, idle = 0) {
                bool succeeds = works >> (node - 1) & 1;
                failures += !succeeds;
                rig_report(rig, open[i].attempt->id, open[i].attempt->range.first,
                           succeeds ? CORE_TASK_SUCCEEDED : otherwise);
                rig_close(rig, open[i].attempt->id);
            }
            free(open);
        }
    }
    return failures;
}

Test(quarantine, a_node_that_fails_what_succeeds_elsewhere_does_not_eat_an_array)
{
    struct rig *rig = rig_with_nodes(3, "cpu=1");
    SUBMIT(rig, "cpu", .task_count = 300);
    cr_assert_leq(play(rig, 06, CORE_TASK_FAILED), 10);
    cr_assert(count_quarantined(rig) == 1 && core_quarantined_until(rig->core, 1, NULL) > 0);
    rig_destroy(rig);
}

Test(quarantine, bad_jobs_close_nothing_and_one_that_breaks_nodes_closes_one)
{
    struct rig *rig = rig_with_nodes(6, "cpu=1");
    for (int i = 0; i < 10; i++)
        SUBMIT(rig, "cpu", .task_count = 20);
    cr_assert_eq(play(rig, 0, CORE_TASK_FAILED), 200);
    cr_assert_eq(count_quarantined(rig), 0);

    SUBMIT(rig, "cpu", .task_count = 200);
    play(rig, 0, CORE_TASK_LOST);
    cr_assert_eq(count_quarantined(rig), 1);

    for (int i = 0; i < 100; i++)
        SUBMIT(rig, "cpu");
    play(rig, 0, CORE_TASK_LOST);
    cr_assert_eq(count_quarantined(rig), 3);
    rig_destroy(rig);
}
