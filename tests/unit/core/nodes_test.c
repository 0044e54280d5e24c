/* Nodes that leave, end, or are shared with others. */
#include "daemon/core/backlog.h"
#include "tests/unit/core/rig.h"

TestSuite(nodes, .timeout = 60);

Test(nodes, removed_nodes_leave_nothing_behind)
{
    struct rig *rig = RIG();
    for (int i = 0; i < 1000; i++) {
        uint32_t node = NODE(rig, "brief", i % 2 ? "cpu=1,gpu=1,model=v100" : "cpu=2");
        uint64_t job = SUBMIT(rig, "cpu");
        HOLDS(strstr(rig_pass(rig), "on brief"));
        HOLDS(!core_remove_node(rig->core, node));
        rig_finish(rig, job);
        rig_pass(rig);
        HOLDS(core_remove_node(rig->core, node));
    }
    cr_assert_eq(core_node_count(rig->core), 1);
    uint64_t job = SUBMIT(rig, "gpu|cpu");
    EXPECT(rig, "");
    cr_assert_str_eq(rig_reason(rig, job), "never_fits");
    rig_destroy(rig);
}

Test(nodes, work_of_unknown_length_starts_only_early_in_a_nodes_life)
{
    struct rig *rig = RIG(.learns = true);
    NODE(rig, "a", "cpu=3", .ends_at = rig->now + 1000, .unknown_work_until = rig->now + 500);
    SUBMIT(rig, "cpu");
    EXPECT(rig, "start 1.0 on a");
    rig->now += 600;
    SUBMIT(rig, "cpu");
    SUBMIT(rig, "cpu", .time_limit_s = 300);
    EXPECT(rig, "start 3.0 on a");

    struct core_waiting waiting;
    cr_assert(core_find_waiting(rig->core, rig->now, 2, &waiting));
    cr_assert(waiting.tasks == 1 && waiting.needed_s == 0 && isnan(waiting.predicted_s));
    cr_assert_not(core_find_waiting(rig->core, rig->now, 3, &waiting));
    rig_destroy(rig);
}
