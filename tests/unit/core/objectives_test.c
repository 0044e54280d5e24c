/* Deadlines, energy, set-up time and packing. The oracle takes a job's size as its seconds on a
 * K80, and a V100 is four times as fast. */
#include "tests/unit/core/rig.h"

TestSuite(objectives, .timeout = 30);

Test(objectives, a_near_deadline_goes_first_but_not_a_far_or_a_hopeless_one)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    SUBMIT(rig, "cpu", .size = 1);
    SUBMIT(rig, "cpu", .size = 100, .deadline_at = 10000);
    SUBMIT(rig, "cpu", .size = 200, .deadline_at = 150);
    SUBMIT(rig, "cpu", .size = 300, .deadline_at = 500);
    EXPECT(rig, "start 4.0 on a");
    rig->now = 300;
    rig_finish(rig, 4);
    EXPECT(rig, "4 done; start 1.0 on a");
    rig_destroy(rig);
}

Test(objectives, a_deadline_does_not_pass_priority)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    SUBMIT(rig, "cpu", .size = 300, .deadline_at = 500);
    SUBMIT(rig, "cpu", .size = 900, .priority = 1);
    EXPECT(rig, "start 2.0 on a");
    rig_destroy(rig);
}

/* The V100 is busy for another 10 s, and the K80 is free. Under fifo, a job takes whatever is. */
static void occupy_the_v100(struct rig *rig)
{
    NODE(rig, "fast", "cpu=1,gpu=1,model=v100");
    NODE(rig, "slow", "cpu=1,gpu=1,model=k80");
    SUBMIT(rig, "model=v100", .size = 40);
    EXPECT(rig, "start 1.0 on fast/gpu0");
}

Test(objectives, a_job_waits_for_the_device_where_it_would_be_in_time)
{
    struct rig *rig = RIG(.policy = "fifo");
    occupy_the_v100(rig);
    SUBMIT(rig, "gpu", .size = 400, .deadline_at = 300);
    EXPECT(rig, "");
    cr_assert_str_eq(rig_reason(rig, 2), "deadline");

    rig->now = 250;
    EXPECT(rig, "start 2.0 on slow/gpu0");
    rig_destroy(rig);
}

Test(objectives, an_urgent_job_evicts_work_that_can_wait)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=2");
    SUBMIT(rig, "cpu", .size = 6000, .checkpoints = true, .deadline_at = 9000);
    SUBMIT(rig, "cpu", .size = 5000, .checkpoints = true);
    rig_pass(rig);
    rig->now = 1000;
    SUBMIT(rig, "cpu", .size = 4000, .deadline_at = 6000);
    EXPECT(rig, "evict 2.0 (deadline)");
    rig_destroy(rig);
}

Test(objectives, an_urgent_job_evicts_rather_than_be_late_on_a_free_device)
{
    struct rig *rig = RIG(.policy = "fifo");
    NODE(rig, "fast", "cpu=1,gpu=1,model=v100");
    NODE(rig, "slow", "cpu=1,gpu=1,model=k80");
    SUBMIT(rig, "model=v100", .size = 400000, .checkpoints = true);
    EXPECT(rig, "start 1.0 on fast/gpu0");
    rig->now = 1000;
    SUBMIT(rig, "gpu", .size = 4000, .deadline_at = 4000);
    EXPECT(rig, "evict 1.0 (deadline)");
    EXPECT(rig, "");
    cr_assert_str_eq(rig_reason(rig, 2), "preempting");
    rig_destroy(rig);
}

Test(objectives, headroom_is_kept_for_urgent_jobs_that_can_be_in_time)
{
    struct rig *rig = RIG(.deadline_headroom = 0.25);
    NODE(rig, "a", "cpu=4");
    SUBMIT(rig, "cpu=4", .size = 1);
    EXPECT(rig, "start 1.0 on a");
    rig_finish(rig, 1);
    SUBMIT(rig, "cpu=3", .size = 1);
    SUBMIT(rig, "cpu", .size = 10);
    EXPECT(rig, "1 done; start 2.0 on a");
    cr_assert_str_eq(rig_reason(rig, 3), "headroom");
    SUBMIT(rig, "cpu", .size = 10, .deadline_at = 1000);
    SUBMIT(rig, "cpu", .size = 10, .deadline_at = 5);
    EXPECT(rig, "");
    cr_assert_str_eq(rig_reason(rig, 4), "headroom");
    cr_assert_str_eq(rig_reason(rig, 5), "headroom");
    rig->now = 985;
    EXPECT(rig, "start 4.0 on a");
    rig_destroy(rig);
}

/* Both cards draw 100 W, so the V100 takes a quarter of the energy. */
Test(objectives, energy_is_worth_a_wait_until_the_queue_is_long)
{
    struct rig *rig = RIG(.policy = "fifo", .energy_weight = 0.5);
    occupy_the_v100(rig);
    SUBMIT(rig, "gpu", .size = 4);
    EXPECT(rig, "");
    cr_assert_str_eq(rig_reason(rig, 2), "energy");

    for (int more = 0; more < 6; more++)
        SUBMIT(rig, "gpu", .size = 4);
    EXPECT(rig, "start 2.0 on slow/gpu0");
    rig_destroy(rig);
}

Test(objectives, unknown_power_decides_nothing)
{
    struct rig *rig = RIG(.policy = "fifo", .energy_weight = 1);
    occupy_the_v100(rig);
    SUBMIT(rig, "model=v100|cpu", .size = 4);
    EXPECT(rig, "start 2.0 on slow");
    rig->now = 4;
    rig_finish(rig, 2);
    rig_pass(rig);
    cr_assert(isnan(rig->record.energy_j));
    rig_destroy(rig);
}

Test(objectives, measured_power_replaces_declared_and_is_shared_out)
{
    struct rig *rig = RIG();
    uint32_t node = NODE(rig, "a", "cpu=2,gpu=1");
    core_device_power(rig->core, node, "gpu0", 20);
    SUBMIT(rig, "gpu=0.25", .task_count = 2);
    rig_pass(rig);
    core_device_power(rig->core, node, "gpu0", 300);
    rig->now = 10;
    rig_finish(rig, 1);
    rig_pass(rig);
    cr_assert_float_eq(rig->record.energy_j, 150 * 10, 1e-6);

    struct core_why why;
    cr_assert(core_why(rig->core, rig->now, SUBMIT(rig, "gpu", .size = 2), &why));
    cr_assert_float_eq(why.options[0].estimate.energy_j, 300 * 2, 1e-6);
    rig_destroy(rig);
}

static struct rig *with_slow_loading(double load_s)
{
    struct rig *rig = RIG(.policy = "fifo");
    occupy_the_v100(rig);
    core_node_warm(rig->core, 1, (const char *[]){"net"}, 1);
    core_learn(rig->core, &(struct cost_record){.type = "gpu", .model = "k80", .load_s = load_s});
    SUBMIT(rig, "gpu", .size = 4, .warm_key = "net");
    return rig;
}

Test(objectives, a_job_waits_for_a_warm_device_if_loading_takes_longer)
{
    struct rig *rig = with_slow_loading(30);
    EXPECT(rig, "");
    cr_assert_str_eq(rig_reason(rig, 2), "setup");
    rig_destroy(rig);

    rig = with_slow_loading(3);
    EXPECT(rig, "start 2.0 on slow/gpu0");
    rig_destroy(rig);
}

Test(objectives, a_job_goes_where_its_files_were_sent)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    NODE(rig, "b", "cpu=1");
    SUBMIT(rig, "node=b", .warm_key = CORE_FILES_KEY "data");
    EXPECT(rig, "start 1.0 on b");
    rig_finish(rig, 1);
    SUBMIT(rig, "cpu", .warm_key = CORE_FILES_KEY "data");
    EXPECT(rig, "1 done; start 2.0 on b");
    rig_destroy(rig);
}

Test(objectives, packing_leaves_devices_the_cpus_that_they_need)
{
    struct rig *rig = RIG(.placement = CORE_PLACE_PACKED);
    NODE(rig, "lean", "cpu=8,gpu=2");
    NODE(rig, "rich", "cpu=16,gpu=2");
    SUBMIT(rig, "gpu,cpu=4");
    EXPECT(rig, "start 1.0 on lean/gpu0");
    SUBMIT(rig, "cpu=4");
    EXPECT(rig, "start 2.0 on rich");
    rig_destroy(rig);
}

/* The fullest device would be the one with 0.4 free, which the usual job could then not use. */
Test(objectives, packing_does_not_spoil_a_gap_that_the_usual_share_would_fill)
{
    struct rig *rig = RIG(.placement = CORE_PLACE_PACKED);
    NODE(rig, "a", "cpu=8,gpu=2");
    for (uint64_t job = 1; job <= 5; job++) {
        SUBMIT(rig, "gpu=0.4,cpu=1");
        rig_pass(rig);
        rig_finish(rig, job);
    }
    SUBMIT(rig, "gpu=0.6,cpu=1");
    EXPECT(rig, "5 done; start 6.0 on a/gpu0");
    SUBMIT(rig, "gpu=0.2,cpu=1");
    EXPECT(rig, "start 7.0 on a/gpu1");
    rig_destroy(rig);
}
