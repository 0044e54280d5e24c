/* A task's life: ranges, results, retries, cancels, lost nodes and dependencies. */
#include "tests/unit/core/rig.h"

TestSuite(tasks, .timeout = 60);

Test(tasks, a_result_counts_once_and_resources_outlast_it)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    SUBMIT(rig, "cpu");
    SUBMIT(rig, "cpu");
    EXPECT(rig, "start 1.0 on a");
    cr_assert_eq(rig_report(rig, 1, 7, CORE_TASK_SUCCEEDED), CORE_IGNORED);
    cr_assert_eq(rig_report(rig, 1, 0, CORE_TASK_SUCCEEDED), CORE_FINAL);
    cr_assert_eq(rig_report(rig, 1, 0, CORE_TASK_FAILED), CORE_IGNORED);
    cr_assert_not(core_cancel_job(rig->core, 0, 1));
    EXPECT(rig, "1 done");
    rig_close(rig, 1);
    cr_assert_not(core_attempt_ended(rig->core, 0, &(struct core_attempt_end){.attempt = 1}));
    EXPECT(rig, "start 2.0 on a");
    rig_destroy(rig);
}

Test(tasks, ranges_are_one_task_until_the_time_is_learned)
{
    struct rig *rig = RIG(.learns = true);
    NODE(rig, "a", "cpu=1");
    SUBMIT(rig, "cpu", .task_count = CORE_MAX_TASKS, .range_s = 0.1);
    EXPECT(rig, "start 1.0 on a");
    cr_assert(isnan(rig_attempt(rig, 1)->predicted_s));
    rig->now = 0.002;
    rig_finish(rig, 1);
    EXPECT(rig, "start 1.1-50 on a");
    cr_assert_float_eq(rig_attempt(rig, 1)->predicted_s, 0.002, 1e-9);
    cr_assert_float_eq(rig_attempt(rig, 1)->hand_back_s, 0.2, 1e-6);
    rig_destroy(rig);
}

Test(tasks, the_last_ranges_are_shared_out_and_the_unstarted_rest_comes_back)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=2");
    SUBMIT(rig, "cpu", .task_count = 8, .range_s = 100);
    EXPECT(rig, "start 1.0-3 on a; start 1.4-5 on a");
    rig_report(rig, 1, 0, CORE_TASK_SUCCEEDED);
    rig_close(rig, 1);
    EXPECT(rig, "start 1.1-3 on a");
    uint32_t counts[CORE_STATES];
    cr_assert(core_job_tasks(rig->core, 1, counts));
    cr_assert_arr_eq(counts, ((uint32_t[]){2, 5, 1, 0, 0}), sizeof counts);
    rig_destroy(rig);
}

Test(tasks, a_retry_backs_off_and_waits_for_another_node)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    NODE(rig, "b", "cpu=1");
    SUBMIT(rig, "cpu", .retries = 2);
    SUBMIT(rig, "cpu");
    EXPECT(rig, "start 1.0 on a; start 2.0 on b");
    rig_end(rig, 1, CORE_TASK_FAILED);
    EXPECT(rig, "retry 1.0");
    cr_assert_str_eq(rig_reason(rig, 1), "retry_backoff");
    cr_assert_eq(rig->now = core_next_wake(rig->core), 1);
    EXPECT(rig, "");
    rig_finish(rig, 2);
    EXPECT(rig, "2 done; start 1.0 on b");

    rig_end(rig, 1, CORE_TASK_FAILED);
    core_node_link(rig->core, rig->now, 1, false);
    EXPECT(rig, "retry 1.0");
    cr_assert_eq(rig->now = core_next_wake(rig->core), 3);
    EXPECT(rig, "start 1.0 on b");
    rig_end(rig, 1, CORE_TASK_FAILED);
    EXPECT(rig, "1 failed (bad)");
    rig_destroy(rig);
}

Test(tasks, a_time_out_is_final_and_a_device_fault_spends_no_retry)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=2,gpu=2");
    SUBMIT(rig, "gpu", .retries = 5);
    SUBMIT(rig, "gpu");
    EXPECT(rig, "start 1.0 on a/gpu0; start 2.0 on a/gpu1");
    rig_end(rig, 1, CORE_TASK_TIMED_OUT);
    core_device_health(rig->core, 1, "gpu1", false);
    rig_end(rig, 2, CORE_TASK_DEVICE_FAULT);
    EXPECT(rig, "1 failed (bad); retry 2.0; start 2.0 on a/gpu0");
    rig_destroy(rig);
}

Test(tasks, after_a_device_fault_a_task_waits_for_another_kind_of_device)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=2,fpga=1");
    SUBMIT(rig, "cpu");
    SUBMIT(rig, "cpu=2|fpga");
    EXPECT(rig, "start 1.0 on a; start 2.0 on a/fpga0");
    rig_end(rig, 2, CORE_TASK_DEVICE_FAULT);
    EXPECT(rig, "retry 2.0");
    rig_finish(rig, 1);
    EXPECT(rig, "1 done; start 2.0 on a");
    rig_destroy(rig);
}

Test(tasks, a_cancel_acts_at_once_but_frees_nothing_until_the_attempt_ends)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    SUBMIT(rig, "cpu", .task_count = 10, .range_s = 4);
    EXPECT(rig, "start 1.0-3 on a");
    SUBMIT(rig, "cpu");
    cr_assert(core_cancel_task(rig->core, 0, 1, 2));
    cr_assert(core_cancel_task(rig->core, 0, 1, 6));
    cr_assert_not(core_cancel_task(rig->core, 0, 1, 6));
    cr_assert_not(core_cancel_task(rig->core, 0, 1, 10));
    EXPECT(rig, "cancelled 1.2; skip 1.2; cancelled 1.6");
    cr_assert(core_cancel_job(rig->core, 0, 1));
    EXPECT(rig, "cancelled 1.4-5; cancelled 1.7-9; cancelled 1.0-1; cancelled 1.3; stop 1.0-3; "
                "1 cancelled (cancelled)");
    cr_assert_eq(rig_report(rig, 1, 0, CORE_TASK_SUCCEEDED), CORE_IGNORED);
    rig_close(rig, 1);
    EXPECT(rig, "start 2.0 on a");
    cr_assert_eq(rig->record.end, COST_END_CUT);
    rig_destroy(rig);
}

Test(tasks, a_task_survives_one_lost_node_but_not_two)
{
    struct rig *rig = RIG(.node_timeout_s = 10);
    NODE(rig, "a", "cpu=1");
    SUBMIT(rig, "cpu", .task_count = 3, .range_s = 3);
    EXPECT(rig, "start 1.0-2 on a");
    rig->now = 5;
    NODE(rig, "b", "cpu=1");
    cr_assert_eq(rig->now = core_next_wake(rig->core), 10);
    EXPECT(rig, "lost a; supersede 1.0-2; retry 1.0; start 1.1-2 on b");
    cr_assert_eq(rig_report(rig, 1, 0, CORE_TASK_SUCCEEDED), CORE_IGNORED);

    core_node_link(rig->core, rig->now, 1, true);
    rig_report(rig, 2, 1, CORE_TASK_SUCCEEDED);
    rig_report(rig, 2, 2, CORE_TASK_SUCCEEDED);
    rig_close(rig, 2);
    EXPECT(rig, "start 1.0 on b");
    rig->now = 15;
    EXPECT(rig, "lost b; supersede 1.0; node_lost 1.0; 1 failed (node_lost)");

    SUBMIT(rig, "cpu");
    EXPECT(rig, "");
    rig_close(rig, 1);
    EXPECT(rig, "start 2.0 on a");
    rig_destroy(rig);
}

Test(tasks, no_rerun_fails_all_that_may_have_run)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    SUBMIT(rig, "cpu", .task_count = 3, .range_s = 2, .no_rerun = true, .retries = 9);
    EXPECT(rig, "start 1.0-1 on a");
    core_attempt_ended(rig->core, 0, &(struct core_attempt_end){.attempt = 1, .lost = true});
    EXPECT(rig, "node_lost 1.0-1; start 1.2 on a");
    rig_finish(rig, 1);
    EXPECT(rig, "1 failed (node_lost)");
    rig_destroy(rig);
}

Test(tasks, silence_counts_only_while_the_daemon_listens)
{
    struct rig *rig = RIG(.node_timeout_s = 10);
    NODE(rig, "a", "cpu=1");
    core_node_heard(rig->core, rig->now = 4, 1);
    cr_assert_eq(core_next_wake(rig->core), 14);
    core_resume(rig->core, rig->now = 100);
    EXPECT(rig, "");
    rig->now = 110;
    EXPECT(rig, "lost a");
    cr_assert(isinf(core_next_wake(rig->core)));
    rig_destroy(rig);
}

Test(tasks, dependants_wait_for_every_parent_and_fall_with_any)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=4");
    SUBMIT(rig, "cpu");
    SUBMIT(rig, "cpu");
    SUBMIT(rig, "cpu", .after = (uint64_t[]){1, 2, 2, 99}, .after_count = 4);
    SUBMIT(rig, "cpu", .after = (uint64_t[]){3}, .after_count = 1, .task_count = 2);
    SUBMIT(rig, "cpu", .after = (uint64_t[]){3, 4}, .after_count = 2);
    EXPECT(rig, "start 1.0 on a; start 2.0 on a");
    rig_finish(rig, 1);
    EXPECT(rig, "1 done");
    cr_assert_str_eq(rig_reason(rig, 3), "dependency");
    rig_finish(rig, 2);
    EXPECT(rig, "2 done; start 3.0 on a");
    rig_end(rig, 3, CORE_TASK_FAILED);
    EXPECT(rig, "3 failed (bad); dependency_failed 4.0-1; dependency_failed 5.0; "
                "5 cancelled (dependency_failed); 4 cancelled (dependency_failed)");
    rig_destroy(rig);
}

Test(tasks, a_held_job_starts_nothing_until_it_is_released)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    SUBMIT(rig, "cpu", .held = true, .task_count = 2);
    EXPECT(rig, "");
    cr_assert_str_eq(rig_reason(rig, 1), "held");
    cr_assert(core_hold_job(rig->core, 0, 1, false));
    cr_assert_not(core_hold_job(rig->core, 0, 1, false));
    EXPECT(rig, "start 1.0 on a");

    cr_assert(core_hold_job(rig->core, 0, 1, true));
    rig_finish(rig, 1);
    EXPECT(rig, "");
    cr_assert(core_cancel_job(rig->core, 0, 1));
    EXPECT(rig, "cancelled 1.1; 1 cancelled (cancelled)");
    rig_destroy(rig);
}

Test(tasks, a_long_chain_falls_without_recursion)
{
    struct rig *rig = RIG();
    uint64_t last = 0;
    for (int i = 0; i < 100000; i++)
        last = SUBMIT(rig, "cpu", .after = &last, .after_count = 1);
    cr_assert_str_eq(rig_reason(rig, last), "dependency");
    core_cancel_job(rig->core, 0, 1);
    cr_assert_not_null(strstr(rig_pass(rig), "; 100000 cancelled (dependency_failed)"));
    rig_destroy(rig);
}

Test(tasks, bad_jobs_are_refused)
{
    struct rig *rig = RIG();
    struct tg_error err;
    struct core_job job = {.id = SUBMIT(rig, "cpu"),
                           .options = &(struct shape){0},
                           .option_count = 1,
                           .task_count = 1};
    cr_assert_eq(core_submit(rig->core, 0, &job, &err), -1);
    job.id = 2;
    job.task_count = CORE_MAX_TASKS + 1;
    cr_assert_eq(core_submit(rig->core, 0, &job, &err), -1);
    cr_assert_str_eq(err.message, "a job has from 1 to 10000000 tasks, not 10000001");
    job.task_count = 1;
    job.option_count = 0;
    cr_assert_eq(core_submit(rig->core, 0, &job, &err), -1);
    cr_assert_str_eq(rig_reason(rig, 2), "ended");
    rig_destroy(rig);
}
