/* Where a task goes, and what it gets there. */
#include "tests/unit/core/rig.h"

#include "common/macros.h"
#include "common/units.h"

TestSuite(place, .timeout = 30);

Test(place, a_gpu_brings_its_share_of_the_node)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=32,mem=256G,gpu=4");
    SUBMIT(rig, "gpu=2");
    SUBMIT(rig, "gpu=0.5,cpu=1");
    rig_pass(rig);
    cr_assert_eq(rig_attempt(rig, 1)->shares->cpu_milli, 16000);
    cr_assert_eq(rig_attempt(rig, 1)->shares->memory_bytes, 128 * TG_GIB);
    cr_assert_eq(rig_attempt(rig, 2)->shares->cpu_milli, 1000);
    cr_assert_eq(rig_attempt(rig, 2)->shares->memory_bytes, 32 * TG_GIB);
    rig_destroy(rig);
}

Test(place, no_gpu_idles_for_want_of_cores_that_nobody_asked_for)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=2,gpu=4");
    SUBMIT(rig, "cpu");
    EXPECT(rig, "start 1.0 on a");
    SUBMIT(rig, "gpu", .task_count = 5);
    EXPECT(rig,
           "start 2.0 on a/gpu0; start 2.1 on a/gpu1; start 2.2 on a/gpu2; start 2.3 on a/gpu3");
    struct core_node_status status;
    cr_assert(core_node_status(rig->core, 1, &status));
    cr_assert_eq(status.booked_cpu_milli, 2000);
    cr_assert_eq(status.booked_device_milli[3], 1000);
    cr_assert_eq(status.attempt_count, 5);
    rig_destroy(rig);
}

Test(place, another_device_brings_one_cpu_and_a_simulated_one_can_be_ruled_out)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=8,fpga=1,sim=yes");
    SUBMIT(rig, "fpga,sim=no");
    SUBMIT(rig, "fpga");
    EXPECT(rig, "start 2.0 on a/fpga0");
    cr_assert(rig_attempt(rig, 2)->simulated);
    cr_assert_eq(rig_attempt(rig, 2)->shares->cpu_milli, 1000);
    rig_destroy(rig);
}

Test(place, fractions_are_packed_and_memory_is_a_fraction)
{
    struct rig *rig = RIG(.policy = "fifo");
    NODE(rig, "a", "cpu=8,gpu=2,gpumem=16G");
    SUBMIT(rig, "gpu=0.25");
    SUBMIT(rig, "gpumem=8G");
    SUBMIT(rig, "gpu");
    SUBMIT(rig, "gpu=0.1,gpumem=5G");
    EXPECT(rig, "start 1.0 on a/gpu0; start 2.0 on a/gpu0; start 3.0 on a/gpu1");
    cr_assert_eq(rig_attempt(rig, 2)->shares->device_milli, 500);
    rig_destroy(rig);
}

Test(place, models_names_labels_and_owners_are_honoured)
{
    struct rig *rig = RIG(.policy = "fifo");
    NODE(rig, "mine", "cpu=8,gpu=1,model=NVIDIA A100-SXM4", .has_only_user = true, .only_user = 15);
    NODE(rig, "b", "cpu=8,gpu=1,model=NVIDIA A10");
    NODE(rig, "c", "cpu=8,gpu=1,model=NVIDIA A100-SXM4,label=ssd");
    SUBMIT(rig, "model=a100");
    SUBMIT(rig, "cpu");
    SUBMIT(rig, "label=ssd");
    SUBMIT(rig, "node=c");
    SUBMIT(rig, "cpu", .user = 15);
    EXPECT(rig, "start 1.0 on c/gpu0; start 2.0 on b");
    rig_finish(rig, 1);
    EXPECT(rig, "1 done; start 3.0 on c; start 4.0 on c; start 5.0 on mine");
    rig_destroy(rig);
}

Test(place, nothing_goes_where_it_cannot_run)
{
    struct rig *rig = RIG();
    NODE(rig, "down", "cpu=1,gpu=1");
    NODE(rig, "draining", "cpu=1,gpu=1", .draining = true);
    NODE(rig, "ending", "cpu=1,gpu=1", .ends_at = 50);
    NODE(rig, "sick", "cpu=1,gpu=1");
    core_node_link(rig->core, 0, 1, false);
    core_device_health(rig->core, 4, "gpu0", false);
    SUBMIT(rig, "gpu", .size = 60);
    SUBMIT(rig, "gpu", .size = 40);
    EXPECT(rig, "start 2.0 on ending/gpu0");
    cr_assert_str_eq(rig_reason(rig, 1), "unavailable");
    core_device_health(rig->core, 4, "gpu0", true);
    EXPECT(rig, "start 1.0 on sick/gpu0");
    rig_destroy(rig);
}

Test(place, a_warm_node_is_preferred)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    NODE(rig, "b", "cpu=1");
    core_node_warm(rig->core, 2, (const char *[]){"other", "resnet"}, 2);
    SUBMIT(rig, "cpu", .warm_key = "resnet", .task_count = 2);
    EXPECT(rig, "start 1.0 on b; start 1.1 on a");
    rig_destroy(rig);
}

Test(place, a_job_may_span_nodes_of_one_model)
{
    struct rig *rig = RIG(.policy = "fifo");
    NODE(rig, "a", "cpu=4,gpu=2,model=k80");
    NODE(rig, "b", "cpu=4,gpu=2,model=v100");
    NODE(rig, "c", "cpu=4,gpu=2,model=k80");
    SUBMIT(rig, "gpu=3,span=yes");
    SUBMIT(rig, "cpu=6,span=yes");
    SUBMIT(rig, "gpu=3,span=yes");
    EXPECT(rig, "start 1.0 on a/gpu0+gpu1 and c/gpu0; start 2.0 on b and c");
    rig_destroy(rig);
}

Test(place, what_is_booked_stays_booked_when_a_node_changes)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=2,gpu=2");
    SUBMIT(rig, "gpu", .task_count = 3);
    EXPECT(rig, "start 1.0 on a/gpu0; start 1.1 on a/gpu1");
    NODE(rig, "renamed", "cpu=1,gpu=1,model=v100", .id = 1);
    EXPECT(rig, "");
    rig_finish(rig, 1);
    EXPECT(rig, "start 1.2 on renamed/gpu0");
    rig_destroy(rig);
}

Test(place, a_shape_that_fits_nowhere_is_told_what_is_missing)
{
    static const char *const cases[][2] = {
        {"npu", "no node has a device of type npu"},
        {"fpga,sim=no", "every fpga is simulated; leave out sim=no to accept one"},
        {"model=a100", "no node has a gpu of model a100"},
        {"cpu=2,model=v100", "no node has a cpu of model v100; if that is a GPU, add gpu=1"},
        {"gpumem=40G", "no gpu is known to have 40 GiB of memory"},
        {"node=z", "there is no node named z"},
        {"gpu,node=b", "node b has no such device that you may use"},
        {"label=ssd", "no suitable node is labelled ssd"},
        {"gpu=4", "it needs gpu=4, and the most of one model on a node is 2"},
        {"gpu,cpu=9", "it needs 9 CPUs, and the largest suitable node has 8"},
        {"cpu=9,mem=40G", "it needs 40 GiB of memory, and the largest suitable node has 8 GiB"},
        {"gpu,model=t4", "the nodes that would do run only other users' jobs"},
    };
    struct rig *rig = RIG();
    struct shape shape[CORE_MAX_OPTIONS] = {0};
    struct tg_error err;
    cr_assert_not(core_could_fit(rig->core, 0, shape, &err));
    NODE(rig, "a", "cpu=8,mem=64G,gpu=2,gpumem=16G,model=v100");
    NODE(rig, "b", "cpu=16,mem=8G,fpga=1,sim=yes");
    NODE(rig, "c", "cpu=99,gpu=8,model=t4", .has_only_user = true, .only_user = 7);
    core_node_link(rig->core, 0, 1, false);
    for (size_t i = 0; i < TG_COUNT(cases); i++) {
        rig_parse_options(cases[i][0], shape);
        cr_assert_not(core_could_fit(rig->core, 0, shape, &err), "%s", cases[i][0]);
        cr_assert_str_eq(err.message, cases[i][1], "%s", err.message);
    }
    rig_parse_options("gpu=2,cpu=8,mem=64G", shape);
    cr_assert(core_could_fit(rig->core, 0, shape, &err));
    rig_destroy(rig);
}
