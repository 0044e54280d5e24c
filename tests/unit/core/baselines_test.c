/* The rules that the learned policy is measured against, on cases small enough to work by hand. */
#include "tests/unit/core/rig.h"

TestSuite(baselines, .timeout = 60);

/* Of 8 CPUs, 3 are busy until 10 and 2 until 20. Job 3 wants `head`, and cannot start. */
static struct rig *blocked_cluster(const char *head)
{
    struct rig *rig = RIG(.policy = "easy");
    NODE(rig, "a", "cpu=8");
    SUBMIT(rig, "cpu=3", .size = 10);
    SUBMIT(rig, "cpu=2", .size = 20);
    SUBMIT(rig, head, .size = 100);
    EXPECT(rig, "start 1.0 on a; start 2.0 on a");
    return rig;
}

Test(baselines, easy_backfills_what_ends_by_the_shadow_time)
{
    struct rig *rig = blocked_cluster("cpu=8");
    SUBMIT(rig, "cpu=1", .size = 21);
    SUBMIT(rig, "cpu=2", .size = 19);
    SUBMIT(rig, "cpu=2", .size = 1);
    EXPECT(rig, "start 5.0 on a");

    rig->now = 10;
    rig_finish(rig, 1);
    EXPECT(rig, "1 done; start 6.0 on a");
    rig->now = 20;
    rig_finish(rig, 6);
    rig_finish(rig, 5);
    rig_finish(rig, 2);
    EXPECT(rig, "6 done; 5 done; 2 done; start 3.0 on a");
    rig_destroy(rig);
}

Test(baselines, easy_gives_the_extra_room_to_long_jobs_once)
{
    struct rig *rig = blocked_cluster("cpu=4");
    SUBMIT(rig, "cpu=3", .size = 1000);
    SUBMIT(rig, "cpu=2", .size = 1000);
    SUBMIT(rig, "cpu=1", .size = 1000);
    EXPECT(rig, "start 5.0 on a");

    rig->now = 10;
    rig_finish(rig, 1);
    EXPECT(rig, "1 done; start 3.0 on a");
    rig_destroy(rig);
}

Test(baselines, easy_protects_only_the_oldest_job)
{
    struct rig *rig = blocked_cluster("cpu=4");
    SUBMIT(rig, "cpu=8", .size = 1);
    SUBMIT(rig, "cpu=2", .size = 1000);
    EXPECT(rig, "start 5.0 on a");
    rig_destroy(rig);
}

Test(baselines, easy_moves_the_shadow_time_when_a_job_ends_early)
{
    struct rig *rig = blocked_cluster("cpu=8");
    rig_finish(rig, 2);
    SUBMIT(rig, "cpu=1", .size = 15);
    EXPECT(rig, "2 done");
    rig_destroy(rig);
}

Test(baselines, easy_reserves_where_the_job_ends_first_and_leaves_other_classes_open)
{
    struct rig *rig = RIG(.policy = "easy");
    NODE(rig, "slow", "cpu=2,gpu=2,model=k80");
    NODE(rig, "fast", "cpu=2,gpu=2,model=v100");
    SUBMIT(rig, "gpu", .size = 80);
    SUBMIT(rig, "gpu,model=k80", .size = 10);
    SUBMIT(rig, "gpu=2", .size = 100);
    SUBMIT(rig, "gpu", .size = 400);
    EXPECT(rig, "start 1.0 on fast/gpu0; start 2.0 on slow/gpu0; start 4.0 on slow/gpu1");
    rig_destroy(rig);
}

Test(baselines, spf_goes_by_time_and_saf_by_area)
{
    const char *const cases[][2] = {{"spf", "start 2.0 on a"}, {"saf", "start 1.0 on a"}};
    for (size_t i = 0; i < 2; i++) {
        struct rig *rig = RIG(.policy = cases[i][0]);
        NODE(rig, "a", "cpu=4");
        SUBMIT(rig, "cpu=1", .size = 30);
        SUBMIT(rig, "cpu=4", .size = 10);
        EXPECT(rig, cases[i][1]);
        rig_destroy(rig);
    }
}

Test(baselines, eft_waits_for_the_fast_device_only_while_that_ends_sooner)
{
    struct rig *rig = RIG(.policy = "eft");
    NODE(rig, "slow", "cpu=1,gpu=1,model=k80");
    NODE(rig, "fast", "cpu=1,gpu=1,model=v100");
    for (int i = 0; i < 3; i++)
        SUBMIT(rig, "gpu", .size = 40 + i);
    EXPECT(rig, "start 1.0 on fast/gpu0");
    SUBMIT(rig, "gpu", .size = 43);
    EXPECT(rig, "");
    SUBMIT(rig, "gpu", .size = 44);
    EXPECT(rig, "start 5.0 on slow/gpu0");
    rig_destroy(rig);
}
