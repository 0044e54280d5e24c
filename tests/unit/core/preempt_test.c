/* Evictions and moves. The oracle takes a job's size as its seconds on a K80, and a V100 is four
 * times as fast. A move is taken to cost 120 s until one has been seen. */
#include "tests/unit/core/rig.h"

TestSuite(preempt, .timeout = 30);

static const double day_s = 86400;

Test(preempt, priority_evicts_no_more_than_it_needs_and_gets_the_room)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=4");
    SUBMIT(rig, "cpu", .size = 300);
    SUBMIT(rig, "cpu", .size = 400, .checkpoints = true);
    SUBMIT(rig, "cpu", .size = 500, .checkpoints = true);
    EXPECT(rig, "start 1.0 on a; start 2.0 on a; start 3.0 on a");

    uint64_t urgent = SUBMIT(rig, "cpu=2", .size = 1000, .priority = 1);
    EXPECT(rig, "evict 3.0 (priority)");
    cr_assert_str_eq(rig_reason(rig, urgent), "preempting");
    uint64_t other = SUBMIT(rig, "cpu", .user = 1);
    EXPECT(rig, "");
    cr_assert_str_eq(rig_reason(rig, other), "promised");

    rig_give_way(rig, 3, 5);
    EXPECT(rig, "retry 3.0; start 4.0 on a");
    rig_destroy(rig);
}

Test(preempt, nothing_is_evicted_in_vain_or_for_another_users_own_priority)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=2");
    SUBMIT(rig, "cpu", .size = 100);
    SUBMIT(rig, "cpu", .size = 200, .checkpoints = true);
    EXPECT(rig, "start 1.0 on a; start 2.0 on a");
    SUBMIT(rig, "cpu=2", .priority = 1);
    SUBMIT(rig, "cpu", .priority = 9, .user = 1, .size = 1000);
    EXPECT(rig, "");
    rig_destroy(rig);
}

Test(preempt, one_victim_makes_room_for_several)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=4");
    SUBMIT(rig, "cpu=2", .size = 100, .checkpoints = true);
    SUBMIT(rig, "cpu=2", .size = 200, .checkpoints = true);
    EXPECT(rig, "start 1.0 on a; start 2.0 on a");
    SUBMIT(rig, "cpu", .priority = 1, .task_count = 2);
    EXPECT(rig, "evict 2.0 (priority)");
    rig_give_way(rig, 2, 1);
    EXPECT(rig, "retry 2.0; start 3.0 on a; start 3.1 on a");
    rig_destroy(rig);
}

Test(preempt, a_short_job_evicts_a_long_one_that_has_settled)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "gpu=1,cpu=1");
    SUBMIT(rig, "gpu", .size = 10000, .checkpoints = true);
    EXPECT(rig, "start 1.0 on a/gpu0");
    SUBMIT(rig, "gpu", .size = 6000);
    SUBMIT(rig, "gpu", .size = 50);
    EXPECT(rig, "");
    cr_assert_eq(core_next_wake(rig->core), 600);

    rig->now = 600;
    EXPECT(rig, "evict 1.0 (shorter_job)");
    rig_give_way(rig, 1, 0);
    EXPECT(rig, "retry 1.0; start 3.0 on a/gpu0");
    struct core_glance glance;
    cr_assert(core_glance(rig->core, rig->now, 1, &glance));
    cr_assert_float_eq(glance.predicted_s, 9400, 1e-6);
    rig_destroy(rig);
}

/* A V100 comes free when the job has `left_s` to go on a K80. */
static struct rig *outrun(double left_s)
{
    struct rig *rig = RIG();
    NODE(rig, "slow", "gpu=1,cpu=1,model=k80");
    SUBMIT(rig, "gpu", .size = 1000 + left_s, .checkpoints = true, .time_limit_s = day_s);
    EXPECT(rig, "start 1.0 on slow/gpu0");
    rig->now = 1000;
    NODE(rig, "fast", "gpu=1,cpu=1,model=v100");
    return rig;
}

Test(preempt, a_job_moves_only_if_it_gains_more_than_the_move_costs)
{
    struct rig *rig = outrun(160);
    EXPECT(rig, "");
    rig_destroy(rig);

    rig = outrun(4000);
    EXPECT(rig, "evict 1.0 (faster_device)");
    rig_give_way(rig, 1, 0);
    EXPECT(rig, "retry 1.0; start 1.0 on fast/gpu0");
    cr_assert_eq(rig_attempt(rig, 1)->resumes_after_s, 1000);

    /* The cost model is shown one whole run on the V100, and each piece pays for its own energy. */
    cr_assert(rig->record.tasks == 0 && rig->record.energy_j == 100 * 1000);
    rig->now += 1000;
    rig_finish(rig, 1);
    EXPECT(rig, "1 done");
    cr_assert_float_eq(rig->record.run_s, 1250, 1e-6);
    cr_assert_float_eq(rig->record.energy_j, 100 * 1000, 1e-3);
    rig_destroy(rig);
}

Test(preempt, the_cost_of_a_move_is_learned)
{
    struct rig *rig = outrun(4000);
    core_learn(rig->core, &(struct cost_record){.stop_s = 100, .lost_s = 3000});
    rig->now = 1000 + 1e-3;
    EXPECT(rig, "");
    rig_destroy(rig);

    rig = outrun(160);
    core_learn(rig->core, &(struct cost_record){.stop_s = 1, .resume_s = 1});
    EXPECT(rig, "evict 1.0 (faster_device)");
    rig_destroy(rig);
}

Test(preempt, a_drain_moves_what_could_run_elsewhere_and_is_not_about_to_end)
{
    struct rig *rig = RIG();
    uint32_t a = NODE(rig, "a", "cpu=4");
    SUBMIT(rig, "cpu", .size = 10, .checkpoints = true);
    SUBMIT(rig, "cpu", .size = 1000);
    SUBMIT(rig, "node=a", .size = 2000, .checkpoints = true);
    SUBMIT(rig, "cpu", .size = 3000, .checkpoints = true);
    rig_pass(rig);
    NODE(rig, "a", "cpu=4", .id = a, .draining = true);
    EXPECT(rig, "");
    NODE(rig, "b", "cpu=4");
    EXPECT(rig, "evict 4.0 (drain)");
    rig_give_way(rig, 4, 1);
    EXPECT(rig, "retry 4.0; start 4.0 on b");
    rig_destroy(rig);
}

Test(preempt, work_is_saved_before_its_node_ends)
{
    struct rig *rig = RIG(.learns = true);
    NODE(rig, "a", "cpu=1", .ends_at = 1000, .unknown_work_until = 500);
    SUBMIT(rig, "cpu", .checkpoints = true);
    EXPECT(rig, "start 1.0 on a");
    rig->now = core_next_wake(rig->core);
    cr_assert_eq(rig->now, 760);
    EXPECT(rig, "evict 1.0 (node_ending)");
    rig_destroy(rig);
}

Test(preempt, held_room_admits_work_that_gives_way_and_the_overdue_job_then_stays)
{
    struct rig *rig = RIG(.wait_bound_s = 100);
    NODE(rig, "a", "cpu=2");
    SUBMIT(rig, "cpu", .size = 200);
    EXPECT(rig, "start 1.0 on a");
    SUBMIT(rig, "cpu=2", .size = day_s, .checkpoints = true);
    rig->now = 100;
    EXPECT(rig, "");
    SUBMIT(rig, "cpu", .size = 1000);
    SUBMIT(rig, "cpu", .size = day_s, .checkpoints = true);
    EXPECT(rig, "start 4.0 on a");

    core_cancel_job(rig->core, rig->now, 3);
    rig->now = 200;
    rig_finish(rig, 1);
    EXPECT(rig, "cancelled 3.0; 3 cancelled (cancelled); 1 done; evict 4.0 (reservation)");
    rig_give_way(rig, 4, 1);
    EXPECT(rig, "retry 4.0; start 2.0 on a");

    SUBMIT(rig, "cpu", .size = 1, .priority = 1);
    rig->now = 5000;
    EXPECT(rig, "");
    rig_destroy(rig);
}
