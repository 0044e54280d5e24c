/* What starts next: the policies, priority, the guard, and what `why` says of each. */
#include "tests/unit/core/rig.h"

#include <stdio.h>

#include "common/macros.h"

TestSuite(dispatch, .timeout = 60);

Test(dispatch, fifo_is_strict_and_takes_the_first_class_with_room)
{
    struct rig *rig = RIG(.policy = "fifo");
    NODE(rig, "slow", "cpu=2,gpu=2,model=k80");
    NODE(rig, "fast", "cpu=2,gpu=1,model=v100");
    SUBMIT(rig, "npu");
    SUBMIT(rig, "gpu");
    SUBMIT(rig, "gpu=2");
    SUBMIT(rig, "gpu");
    EXPECT(rig, "start 2.0 on slow/gpu0");

    struct tg_error err;
    struct policy *fifo = rig->config.policy;
    core_set_policy(rig->core, 0, rig->config.policy = policy_create("advantage", &err));
    policy_destroy(fifo);
    EXPECT(rig, "start 4.0 on fast/gpu0");
    rig_destroy(rig);
}

Test(dispatch, short_jobs_go_first_and_an_array_counts_as_its_whole)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    SUBMIT(rig, "cpu", .size = 1, .task_count = 1000);
    SUBMIT(rig, "cpu", .size = 50);
    SUBMIT(rig, "cpu", .size = 5);
    EXPECT(rig, "start 3.0 on a");
    rig_finish(rig, 3);
    EXPECT(rig, "3 done; start 2.0 on a");
    rig_destroy(rig);
}

Test(dispatch, a_job_waits_for_the_fast_device_until_that_overruns)
{
    struct rig *rig = RIG();
    NODE(rig, "slow", "cpu=1,gpu=1,model=k80");
    NODE(rig, "fast", "cpu=1,gpu=1,model=v100");
    SUBMIT(rig, "gpu", .size = 40);
    SUBMIT(rig, "gpu", .size = 400);
    EXPECT(rig, "start 1.0 on fast/gpu0");

    struct core_why why;
    cr_assert(core_why(rig->core, 0, 2, &why));
    cr_assert_str_eq(why.reason, "policy");
    cr_assert(why.predicted_s == 100 && why.expected_start == 10 && why.option_count == 2);
    cr_assert(why.options[0].predicted_s == 400 && why.options[0].expected_start == 0);
    cr_assert_str_eq(why.options[1].reason, "resources");
    cr_assert(why.options[1].in_the_way_count == 1 && why.options[1].in_the_way[0] == 1);

    while (!*rig_pass(rig))
        cr_assert_lt(rig->now = core_next_wake(rig->core), 400);
    cr_assert_str_eq(rig->trace.data, "start 2.0 on slow/gpu0");
    rig_destroy(rig);
}

Test(dispatch, an_array_uses_a_slow_device_except_for_its_last_tasks)
{
    struct rig *rig = RIG();
    NODE(rig, "slow", "cpu=1,gpu=1,model=k80");
    NODE(rig, "fast", "cpu=1,gpu=1,model=v100");
    SUBMIT(rig, "gpu", .task_count = 2);
    EXPECT(rig, "start 1.0 on fast/gpu0");
    core_cancel_task(rig->core, 0, 1, 1);
    SUBMIT(rig, "gpu", .task_count = 100);
    EXPECT(rig, "cancelled 1.1; start 2.0 on slow/gpu0");
    rig_destroy(rig);
}

Test(dispatch, a_long_blocked_queue_hides_nothing_that_fits)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=2,mem=32G,gpu=1");
    SUBMIT(rig, "gpu,cpu=1,mem=1M");
    EXPECT(rig, "start 1.0 on a/gpu0");
    for (int i = 1; i <= 3000; i++) {
        char shape[32];
        snprintf(shape, sizeof shape, i % 2 ? "gpu,mem=%dM" : "mem=4%04dM", i);
        SUBMIT(rig, shape);
    }
    SUBMIT(rig, "mem=32767M", .size = 1e6);
    EXPECT(rig, "start 3002.0 on a");
    for (uint64_t job = 2; job < 3001; job++)
        core_cancel_job(rig->core, 0, job);
    cr_assert_null(strstr(rig_pass(rig), "start"));
    rig_destroy(rig);
}

static const struct policy_move *choose_illegally(struct policy *policy TG_UNUSED,
                                                  const struct policy_view *view)
{
    return view->moves->legal ? NULL : view->moves;
}

Test(dispatch, a_policy_can_neither_overbook_nor_idle_the_whole_cluster)
{
    struct rig *rig = RIG();
    rig->config.policy->choose = choose_illegally;
    NODE(rig, "a", "cpu=2");
    SUBMIT(rig, "cpu");
    EXPECT(rig, "start 1.0 on a");
    SUBMIT(rig, "cpu=2");
    SUBMIT(rig, "cpu", .size = 100);
    EXPECT(rig, "");
    rig_destroy(rig);
}

Test(dispatch, priority_reorders_only_the_jobs_of_its_user)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=2,fpga=1");
    SUBMIT(rig, "cpu");
    EXPECT(rig, "start 1.0 on a");
    SUBMIT(rig, "cpu", .user = 1);
    SUBMIT(rig, "cpu=2", .user = 1, .priority = 9, .size = 100);
    EXPECT(rig, "");
    struct core_why why;
    cr_assert(core_why(rig->core, 0, 2, &why));
    cr_assert_str_eq(why.reason, "priority");
    cr_assert_eq(why.options[0].in_the_way[0], 3);

    SUBMIT(rig, "cpu", .user = 2, .size = 1000);
    SUBMIT(rig, "fpga", .user = 1, .size = 2000);
    EXPECT(rig, "start 4.0 on a; start 5.0 on a/fpga0");
    rig_finish(rig, 1);
    rig_finish(rig, 4);
    EXPECT(rig, "1 done; 4 done; start 3.0 on a");

    SUBMIT(rig, "cpu=2", .user = 0, .priority = 1, .priority_is_global = true, .size = 1e6);
    rig_finish(rig, 3);
    EXPECT(rig, "3 done; start 6.0 on a");
    rig_destroy(rig);
}

/* Small jobs of 7 s arrive faster than they can run. Job 21, at 10 s, is the big one. Returns
 * when it starts. */
static double start_under_a_stream(const char *node, const char *big, const char *small,
                                   double limit_s, double error)
{
    struct rig *rig = RIG(.wait_bound_s = 50);
    rig->oracle.error = error;
    NODE(rig, "a", node);
    NODE(rig, "b", node);
    for (; rig->now < 300 && !rig_attempt(rig, 21); rig->now++) {
        for (uint64_t job = 1; job <= rig->jobs; job++)
            if (rig_attempt(rig, job) && rig_attempt(rig, job)->started_at + 7 <= rig->now)
                rig_finish(rig, job);
        for (int i = 0; i < 2; i++)
            SUBMIT(rig, rig->jobs == 20 ? big : small, .size = rig->jobs == 20 ? 1000 : 7,
                   .time_limit_s = limit_s);
        rig_pass(rig);
    }
    double started_at = rig->now - 1;
    rig_destroy(rig);
    return started_at;
}

Test(dispatch, an_overdue_job_starts_when_those_then_running_have_ended_whatever_the_estimates)
{
    static const char *const cases[][3] = {
        {"cpu=4", "cpu=4", "cpu"},
        {"cpu=8,mem=4G", "mem=4G", "mem=1G"},
        {"cpu=4,gpu=1", "gpu", "gpu=0.25"},
        {"cpu=4,gpu=1", "gpu,cpu=4", "cpu"},
        {"cpu=4,gpu=4", "cpu=4", "gpu"},
        {"cpu=4,gpu=4", "gpu=6,span", "gpu"},
        {"cpu=4,gpu=4", "gpu=6,cpu=6,span", "cpu"},
    };
    for (size_t i = 0; i < TG_COUNT(cases); i++) {
        for (int power = -2; power <= 2; power += 2) {
            double at =
                start_under_a_stream(cases[i][0], cases[i][1], cases[i][2], 0, pow(10, power));
            cr_assert(at >= 60 && at <= 67, "case %zu, error 1e%d: at %g", i, power, at);
        }
    }
    cr_assert_leq(start_under_a_stream("cpu=4", "cpu=4", "cpu", 7, 0.01), 67);
}

Test(dispatch, held_room_admits_only_what_is_sure_to_end_in_time_or_needs_none_of_it)
{
    struct rig *rig = RIG(.wait_bound_s = 10);
    NODE(rig, "a", "cpu=4,gpu=2");
    SUBMIT(rig, "gpu,cpu=1", .size = 100);
    SUBMIT(rig, "gpu=2", .size = 100);
    EXPECT(rig, "start 1.0 on a/gpu0");
    cr_assert_eq(rig->now = core_next_wake(rig->core), 10);
    SUBMIT(rig, "gpu");
    SUBMIT(rig, "gpu", .time_limit_s = 91);
    SUBMIT(rig, "cpu");
    EXPECT(rig, "start 5.0 on a");

    struct core_why why;
    cr_assert(core_why(rig->core, rig->now, 2, &why));
    cr_assert(why.overdue && why.reserved_node == 1 && why.expected_start == 100);
    cr_assert(core_why(rig->core, rig->now, 3, &why));
    cr_assert_str_eq(why.reason, "reserved");
    cr_assert_eq(why.options[0].in_the_way[0], 2);

    SUBMIT(rig, "gpu", .time_limit_s = 90);
    EXPECT(rig, "start 6.0 on a/gpu1");
    rig_finish(rig, 6);
    core_cancel_job(rig->core, rig->now, 2);
    EXPECT(rig, "6 done; cancelled 2.0; 2 cancelled (cancelled); start 3.0 on a/gpu1");
    rig_destroy(rig);
}

Test(dispatch, an_overdue_job_in_line_behind_a_hold_holds_only_for_another_option)
{
    struct rig *rig = RIG(.wait_bound_s = 10);
    NODE(rig, "slow", "cpu=1,gpu=1,model=k80");
    NODE(rig, "fast", "cpu=1,gpu=1,model=v100");
    NODE(rig, "board", "cpu=1,fpga=1");
    SUBMIT(rig, "model=k80", .size = 20);
    SUBMIT(rig, "model=v100", .size = 4000);
    SUBMIT(rig, "fpga", .size = 30);
    rig_pass(rig);
    SUBMIT(rig, "model=v100", .size = 100);
    SUBMIT(rig, "gpu", .size = 100);
    SUBMIT(rig, "model=v100|fpga", .size = 100);
    rig->now = 10;
    rig_pass(rig);

    struct core_why why;
    cr_assert(core_why(rig->core, rig->now, 4, &why) && why.reserved_node == 2);
    cr_assert(core_why(rig->core, rig->now, 5, &why) && why.reserved_node == CORE_NO_NODE);
    cr_assert(core_why(rig->core, rig->now, 6, &why) && why.reserved_node == 3);
    rig_destroy(rig);
}

Test(dispatch, a_hold_moves_when_its_node_goes)
{
    struct rig *rig = RIG(.wait_bound_s = 10);
    NODE(rig, "a", "cpu=2");
    NODE(rig, "b", "cpu=2");
    SUBMIT(rig, "node=a", .size = 50);
    SUBMIT(rig, "node=b", .size = 90);
    SUBMIT(rig, "cpu=2", .size = 100);
    rig_pass(rig);
    rig->now = 10;
    rig_pass(rig);
    struct core_why why;
    cr_assert(core_why(rig->core, rig->now, 3, &why) && why.reserved_node == 1);
    core_node_link(rig->core, rig->now, 1, false);
    rig_pass(rig);
    cr_assert(core_why(rig->core, rig->now, 3, &why) && why.reserved_node == 2);
    rig_destroy(rig);
}

Test(dispatch, why_counts_the_queue_ahead_and_names_parents_and_misfits)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    SUBMIT(rig, "cpu", .size = 10);
    SUBMIT(rig, "cpu", .size = 20);
    SUBMIT(rig, "npu|cpu", .size = 30);
    SUBMIT(rig, "cpu", .after = (uint64_t[]){2}, .after_count = 1);
    rig_pass(rig);

    struct core_why why;
    cr_assert(core_why(rig->core, 0, 3, &why));
    cr_assert_str_eq(why.reason, "resources");
    cr_assert(why.expected_start == 30 && why.option_count == 2 && why.options[1].option == 0);
    cr_assert_str_eq(why.options[1].reason, "never_fits");
    cr_assert_str_eq(why.options[1].detail, "no node has a device of type npu");
    cr_assert(core_why(rig->core, 0, 4, &why));
    cr_assert(why.parent_count == 1 && why.parents[0] == 2 && isnan(why.expected_start));
    cr_assert_str_eq(rig_reason(rig, 1), "none");
    rig_destroy(rig);
}

Test(dispatch, an_expected_time_serves_until_the_device_has_been_measured)
{
    struct rig *rig = RIG(.learns = true);
    NODE(rig, "a", "cpu=2,fpga=1");
    SUBMIT(rig, "cpu|fpga,expect=1h");
    EXPECT(rig, "start 1.0 on a");
    SUBMIT(rig, "cpu|fpga,expect=5ms");
    EXPECT(rig, "start 2.0 on a/fpga0");
    cr_assert_float_eq(rig_attempt(rig, 2)->predicted_s, 0.005, 1e-9);

    rig->now += 10;
    rig_finish(rig, 2);
    SUBMIT(rig, "fpga,expect=5ms");
    rig_pass(rig);
    cr_assert_float_eq(rig_attempt(rig, 3)->predicted_s, 10, 0.1);
    rig_destroy(rig);
}
