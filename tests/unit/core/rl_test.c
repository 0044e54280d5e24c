/* What the learned policy promises whatever its weights. */
#include "tests/unit/core/rig.h"

#include "policies/rl/rl.h"

TestSuite(rl, .timeout = 60);

enum {
    RANK,
    GATE,
};

/* A network that does nothing but add `weight` times one input to one score. */
static struct rig *rig_with(enum rl_input input, int score, float weight)
{
    union rl_weights weights = rl_weights_untrained(1);
    weights.input[input][score] = weight;
    struct rig *rig = RIG(.wait_bound_s = 1000);
    struct policy *rule = rig->config.policy;
    core_set_policy(rig->core, 0, rig->config.policy = rl_create(&weights));
    policy_destroy(rule);
    return rig;
}

Test(rl, the_network_can_reverse_the_rank)
{
    struct rig *rig = rig_with(RL_LENGTH, RANK, 10);
    NODE(rig, "a", "cpu=1");
    SUBMIT(rig, "cpu", .size = 5);
    SUBMIT(rig, "cpu", .size = 50);
    EXPECT(rig, "start 2.0 on a");
    rig_destroy(rig);
}

Test(rl, only_a_job_with_a_choice_is_kept_from_free_room)
{
    struct rig *rig = rig_with(RL_CONSTANT, GATE, -100);
    NODE(rig, "a", "cpu=4,gpu=1");
    SUBMIT(rig, "cpu", .size = 1);
    SUBMIT(rig, "cpu|gpu", .size = 2);
    SUBMIT(rig, "cpu", .size = 3);
    EXPECT(rig, "start 1.0 on a; start 3.0 on a");
    rig_destroy(rig);
}

Test(rl, jobs_that_look_the_same_start_in_order)
{
    struct rig *rig = rig_with(RL_QUEUED_AHEAD, RANK, 100);
    NODE(rig, "a", "cpu=2");
    for (int i = 0; i < 3; i++)
        SUBMIT(rig, "cpu", .size = 5);
    EXPECT(rig, "start 1.0 on a; start 2.0 on a");
    rig_destroy(rig);
}

Test(rl, a_job_alone_takes_its_fastest_device)
{
    struct rig *rig = rig_with(RL_HANDICAP, RANK, 100);
    NODE(rig, "slow", "cpu=1,gpu=1,model=k80");
    NODE(rig, "fast", "cpu=1,gpu=1,model=v100");
    SUBMIT(rig, "gpu", .size = 5);
    EXPECT(rig, "start 1.0 on fast/gpu0");
    rig_destroy(rig);
}
