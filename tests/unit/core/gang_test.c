#include "daemon/core/rehearsal.h"
#include "daemon/core/sharing.h"
#include "tests/unit/core/gang_rig.h"

TestSuite(gang, .timeout = 60);

static struct core_attempt member(struct rig *rig, uint64_t job, uint32_t rank)
{
    size_t count;
    struct core_open_attempt *open = core_job_attempts(rig->core, job, &count);
    struct core_attempt found = {0};
    for (size_t i = 0; i < count; i++)
        if (open[i].attempt->range.first == rank)
            found = *open[i].attempt;
    free(open);
    cr_assert(found.id, "rank %u has no attempt", rank);
    return found;
}

static void end_member(struct rig *rig, uint64_t job, uint32_t rank, enum core_outcome outcome)
{
    uint64_t attempt = member(rig, job, rank).id;
    rig_report(rig, attempt, rank, outcome);
    rig_close(rig, attempt);
}

static struct rig *pair_of_nodes(struct rig *rig)
{
    NODE(rig, "a", "cpu=2");
    NODE(rig, "b", "cpu=2");
    return rig;
}

Test(gang, starts_whole_or_not_at_all)
{
    struct rig *rig = pair_of_nodes(RIG());
    SUBMIT(rig, "cpu", .size = 50);
    EXPECT(rig, "start 1.0 on a");
    GANG(rig, "2:cpu=2");
    GANG(rig, "2:cpu=2");
    EXPECT(rig, "");
    struct core_why why;
    cr_assert(core_why(rig->core, rig->now, 2, &why));
    cr_assert_str_eq(why.reason, "resources");
    cr_assert(why.expected_start == 50 && why.options->in_the_way[0] == 1);

    rig_finish(rig, 1);
    EXPECT(rig, "1 done; start 2.0 on a; start 2.1 on b");
    rig_finish(rig, 2);
    EXPECT(rig, "");
    rig_finish(rig, 2);
    EXPECT(rig, "2 done; start 3.0 on a; start 3.1 on b");
    rig_destroy(rig);
}

Test(gang, keeps_together_unless_spread_and_may_mix_models)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1", .cpu_model = "old");
    NODE(rig, "b", "cpu=4", .cpu_model = "new");
    NODE(rig, "c", "cpu=1", .cpu_model = "old");
    NODE(rig, "d", "cpu=2", .cpu_model = "old");
    GANG(rig, "2:cpu,model=old");
    EXPECT(rig, "start 1.0 on d; start 1.1 on d");
    GANG(rig, "3*:cpu");
    EXPECT(rig, "start 2.0 on a; start 2.1 on c; start 2.2 on b");
    rig_destroy(rig);
}

Test(gang, a_role_makes_way_for_one_that_has_no_other_place)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=8,gpu=1");
    NODE(rig, "b", "cpu=4,gpu=1");
    GANG(rig, "1:gpu,cpu=4; 1:cpu=8");
    EXPECT(rig, "start 1.0 on b/gpu0; start 1.1 on a");
    rig_destroy(rig);
}

Test(gang, a_gpu_yields_its_unstated_cpus_only_if_the_gang_needs_them)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=4,gpu=1");
    GANG(rig, "1:gpu; 3:cpu");
    rig_pass(rig);
    cr_assert_eq(member(rig, 1, 0).shares->cpu_milli, 1000);
    NODE(rig, "b", "cpu=4,gpu=1");
    NODE(rig, "c", "cpu=4");
    GANG(rig, "1:gpu; 1:cpu");
    EXPECT(rig, "start 2.0 on b/gpu0; start 2.1 on c");
    cr_assert_eq(member(rig, 2, 0).shares->cpu_milli, 4000);
    rig_destroy(rig);
}

Test(gang, one_that_never_fits_says_so_and_bars_nobody)
{
    struct rig *rig = pair_of_nodes(RIG(.wait_bound_s = 1));
    GANG(rig, "3*:cpu", .priority = 5);
    SUBMIT(rig, "cpu");
    rig->now = 10;
    EXPECT(rig, "start 2.0 on a");
    struct core_why why;
    cr_assert(core_why(rig->core, rig->now, 1, &why));
    cr_assert_str_eq(why.reason, "never_fits");
    cr_assert(strstr(why.options->detail, "all 3 at once"));
    rig_destroy(rig);
}

/* The small jobs end in turn, so the cluster never falls empty by itself. */
Test(gang, the_guard_gathers_room_on_every_node_under_every_policy)
{
    static const char *const policies[] = {"fifo", "advantage", "rl", "easy", "eft", "saf", "spf"};
    for (size_t i = 0; i < sizeof policies / sizeof *policies; i++) {
        struct rig *rig = RIG(.policy = policies[i], .wait_bound_s = 20);
        rig->oracle.error = 0.01;
        NODE(rig, "a", "cpu=2,gpu=1");
        NODE(rig, "b", "cpu=2");
        SUBMIT(rig, "cpu", .task_count = 4, .size = 4);
        rig_pass(rig);
        uint64_t gang = GANG(rig, "1:gpu; 2:cpu=2", .size = 1000);
        for (uint64_t oldest = 1; !rig_attempt(rig, gang); oldest++) {
            cr_assert_leq(++rig->now, 20 + 4, "%s starves it", policies[i]);
            SUBMIT(rig, "cpu", .size = 4);
            struct core_open_attempt open;
            cr_assert(core_find_attempt(rig->core, oldest, &open));
            end_member(rig, open.attempt->job, open.attempt->range.first, CORE_TASK_SUCCEEDED);
            rig_pass(rig);
        }
        rig_destroy(rig);
    }
}

Test(gang, a_failure_restarts_it_once_all_are_dead_and_then_fails_it)
{
    struct rig *rig = pair_of_nodes(RIG());
    GANG(rig, "2:cpu=2", .retries = 1);
    rig_pass(rig);
    end_member(rig, 1, 1, CORE_TASK_FAILED);
    EXPECT(rig, "stop 1.0; stop 1.1; retry 1.0");
    rig->now = 5;
    EXPECT(rig, "");
    cr_assert_str_eq(rig_reason(rig, 1), "gang_restart");
    end_member(rig, 1, 0, CORE_TASK_FAILED);
    EXPECT(rig, "start 1.0 on a; start 1.1 on b");
    end_member(rig, 1, 1, CORE_TASK_FAILED);
    EXPECT(rig, "stop 1.0; gang_broken 1.0; 1 failed (bad)");
    rig_destroy(rig);
}

Test(gang, a_failure_beside_a_silent_node_counts_as_a_loss)
{
    struct rig *rig = pair_of_nodes(RIG(.node_timeout_s = 60));
    NODE(rig, "c", "cpu=2");
    GANG(rig, "2:cpu=2");
    rig_pass(rig);
    core_node_link(rig->core, rig->now, 2, false);
    end_member(rig, 1, 0, CORE_TASK_FAILED);
    EXPECT(rig, "stop 1.0; stop 1.1; retry 1.0");
    rig->now = 60;
    core_node_heard(rig->core, rig->now, 1);
    core_node_heard(rig->core, rig->now, 3);
    EXPECT(rig, "lost b; supersede 1.1; start 1.0 on a; start 1.1 on c");
    rig_destroy(rig);
}

Test(gang, it_does_not_restart_once_a_member_has_succeeded)
{
    struct rig *rig = pair_of_nodes(RIG());
    GANG(rig, "3:cpu", .retries = 5);
    rig_pass(rig);
    end_member(rig, 1, 0, CORE_TASK_SUCCEEDED);
    end_member(rig, 1, 1, CORE_TASK_FAILED);
    EXPECT(rig, "stop 1.2; gang_broken 1.2; 1 failed (bad)");
    rig_destroy(rig);
}

Test(gang, elastic_members_grow_give_way_and_end_with_the_learner)
{
    struct rig *rig = pair_of_nodes(RIG());
    GANG(rig, "1:cpu; 1..4:cpu");
    EXPECT(rig, "start 1.0 on a; start 1.1 on a; start 1.2 on b; start 1.3 on b");
    cr_assert_str_eq(rig_reason(rig, 1), "elastic");

    SUBMIT(rig, "cpu=2,node=a");
    EXPECT(rig, ""); /* Stopping every spare member would not make room. */
    SUBMIT(rig, "cpu");
    EXPECT(rig, "evict 1.3 (gave_way)");
    rig_close(rig, member(rig, 1, 3).id);
    EXPECT(rig, "start 3.0 on b");
    rig_finish(rig, 3);
    EXPECT(rig, "3 done; start 1.3 on b");

    end_member(rig, 1, 0, CORE_TASK_SUCCEEDED);
    EXPECT(rig, "stop 1.1; stop 1.2; stop 1.3; not_needed 1.1; not_needed 1.2; not_needed 1.3; "
                "not_needed 1.4; 1 done");
    rig_destroy(rig);
}

Test(gang, spare_members_keep_within_their_users_limit_and_give_it_back)
{
    struct rig *rig = pair_of_nodes(RIG());
    struct core_limit limit = {CORE_CPU_RESOURCE, 3000};
    core_put_user(rig->core, 0, &(struct core_terms){1, &limit, .limit_count = 1});
    GANG(rig, "1..4:cpu");
    EXPECT(rig, "start 1.0 on a; start 1.1 on a; start 1.2 on b");
    SUBMIT(rig, "cpu");
    EXPECT(rig, "evict 1.2 (gave_way)");
    rig_destroy(rig);
}

Test(gang, it_does_not_grow_into_the_room_of_a_job_that_waits_by_choice)
{
    struct rig *rig = RIG(.policy = "fifo");
    NODE(rig, "a", "cpu=3,gpu=1");
    GANG(rig, "1..3:cpu");
    rig_pass(rig);
    SUBMIT(rig, "cpu=3");
    SUBMIT(rig, "gpu,cpu=1");
    EXPECT(rig, "evict 1.2 (gave_way)");
    rig_close(rig, member(rig, 1, 2).id);
    EXPECT(rig, "");
    rig_destroy(rig);
}

Test(gang, a_lost_member_is_replaced_while_its_role_keeps_its_least_number)
{
    struct rig *rig = pair_of_nodes(RIG());
    GANG(rig, "1:cpu; 1..2:cpu");
    rig_pass(rig);
    for (int loss = 0; loss < 3; loss++) {
        end_member(rig, 1, 1, CORE_TASK_LOST);
        rig->now += 10;
        EXPECT(rig, "retry 1.1; start 1.1 on a");
    }
    end_member(rig, 1, 1, CORE_TASK_LOST);
    end_member(rig, 1, 2, CORE_TASK_LOST);
    EXPECT(rig, "retry 1.1; stop 1.0; stop 1.2; retry 1.0");
    rig_destroy(rig);
}

static void gpu_node(struct rig *rig, const char *model, uint32_t multiprocessors, double speed)
{
    struct core_device gpu = {.name = "gpu0",
                              .type = "gpu",
                              .model = model,
                              .speed = speed,
                              .multiprocessors = multiprocessors};
    struct core_node node = {
        .id = ++rig->nodes, .name = model, .cpu_milli = 1000, .devices = &gpu, .device_count = 1};
    struct tg_error err;
    cr_assert_eq(core_put_node(rig->core, rig->now, &node, &err), 0);
    core_node_link(rig->core, rig->now, node.id, true);
}

Test(gang, a_learner_prefers_a_gpu_that_its_actors_can_feed)
{
    struct rig *rig = RIG();
    gpu_node(rig, "big", 132, 4);
    gpu_node(rig, "small", 40, 1);
    NODE(rig, "c", "cpu=80");
    GANG(rig, "1:gpu; 1:cpu=40");
    EXPECT(rig, "start 1.0 on small/gpu0; start 1.1 on c");
    GANG(rig, "1:gpu; 1:cpu=16");
    EXPECT(rig, "start 2.0 on big/gpu0; start 2.1 on c");
    struct core_gang gang;
    cr_assert(core_find_gang(rig->core, 2, &gang));
    cr_assert(gang.threads == 16 && gang.multiprocessors == 132);
    rig_destroy(rig);
}

Test(gang, an_enforced_ratio_raises_the_least_number_of_actors)
{
    struct rig *rig = RIG();
    gpu_node(rig, "small", 40, 1);
    NODE(rig, "c", "cpu=60");
    GANG(rig, "1:gpu; 1:cpu=20", .cpus_per_sm = 1);
    cr_assert_str_eq(rig_reason(rig, 1), "never_fits");
    SUBMIT(rig, "cpu=30");
    rig_pass(rig);
    GANG(rig, "1:gpu; 1..3:cpu=20", .cpus_per_sm = 1);
    EXPECT(rig, "");
    rig_finish(rig, 2);
    EXPECT(rig, "2 done; start 3.0 on small/gpu0; start 3.1 on c; start 3.2 on c; start 3.3 on c");
    SUBMIT(rig, "cpu=40");
    EXPECT(rig, "");
    rig_destroy(rig);
}

Test(gang, a_rehearsal_counts_running_work_and_limits_and_changes_nothing)
{
    struct rig *rig = pair_of_nodes(RIG());
    SUBMIT(rig, "cpu=2", .size = 50);
    rig_pass(rig);
    struct core_limit limit = {CORE_CPU_RESOURCE, 4000};
    core_put_user(rig->core, 7, &(struct core_terms){1, &limit, .limit_count = 1});
    struct shape shapes[] = {{.cpu_milli = 2000}, {.cpu_milli = 1000}};
    struct core_role pair = {2, 2, 1, false};
    struct core_job jobs[] = {
        {2, 7, .options = shapes, .option_count = 1, .task_count = 2, .size = 10, .roles = &pair,
         .role_count = 1},
        {3, 7, .options = shapes + 1, .option_count = 1, .task_count = 4, .size = 5,
         .after = (uint64_t[]){2}, .after_count = 1},
    };
    struct core_prospect seen[2];
    core_rehearse(rig->core, rig->now, jobs, 2, seen);
    cr_assert(seen[0].start_at == 50 && seen[0].end_at == 60 && seen[0].place_count == 2);
    cr_assert(seen[1].start_at == 60 && seen[1].end_at == 65);

    limit.most = 3000;
    core_put_user(rig->core, 7, &(struct core_terms){1, &limit, .limit_count = 1});
    core_rehearse(rig->core, rig->now, jobs, 2, seen);
    cr_assert(seen[0].place_count == 0 && strstr(seen[0].reason, "limit"), "%s", seen[0].reason);
    EXPECT(rig, "");
    rig_destroy(rig);
}
