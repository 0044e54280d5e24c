#include <criterion/criterion.h>

#include "agents/rl/rollout.h"

TestSuite(rollout, .timeout = 120);

/* Three environments take the same two steps. After the first, one episode goes on, one terminates
 * and one is truncated. */
Test(rollout, advantages_look_past_truncation_and_never_past_termination)
{
    struct rollout rollout;
    rollout_init(&rollout, &env_find("CartPole-v1")->spec, 3, 2);
    rollout.count = 6;
    for (size_t i = 0; i < 6; i++) {
        rollout.transitions[i].reward = 2; /* 1 once it is scaled */
        rollout.values[i] = i < 3 ? 4 : 8;
        rollout.cut_values[i] = i < 3 ? 100 : 46;
    }
    rollout.transitions[1].terminated = true;
    rollout.transitions[2].truncated = true;
    rollout.transitions[5].terminated = true;
    rollout.transitions[5].truncated = true;

    rollout_estimate_advantages(&rollout, 0.5F, 0.25F);
    cr_assert_eq(rollout.advantages[3], 1 + 0.5 * 46 - 8);
    cr_assert_eq(rollout.advantages[0], 1 + 0.5 * 8 - 4 + 0.5 * 0.25 * 16);
    cr_assert_eq(rollout.advantages[1], 1 - 4);
    cr_assert_eq(rollout.advantages[2], 1 + 0.5 * 100 - 4);
    cr_assert_eq(rollout.advantages[5], 1 - 8, "ending on the last allowed step is termination");
    rollout_fini(&rollout);
}

Test(rollout, a_truncated_step_keeps_where_it_led_rather_than_the_restart)
{
    struct tg_error err;
    struct tg_rng rng = tg_rng_seeded(1);
    const struct env_type *type = env_find("MountainCar-v0");
    struct policy *policy =
        policy_create(&type->spec, &(struct network_shape){1, {2, 3}, NETWORK_RELU});
    struct actor *actor = actor_create(policy, type, 1, 1, &err);
    struct rollout rollout;
    rollout_init(&rollout, &type->spec, 1, 201);
    while (rollout.count < rollout.capacity) {
        cr_assert_eq(actor_step(actor, &rng, &err), 0);
        rollout_record(&rollout, actor);
    }

    for (size_t i = 0; i < 200; i++) {
        bool same_speed = rollout.reached_inputs[2 * i + 1] == rollout.inputs[2 * (i + 1) + 1];
        cr_assert_eq(rollout_is_cut_at(&rollout, i), i == 199);
        cr_assert_eq(same_speed, i != 199);
    }
    cr_assert(actor->score.steps == 201 && score_mean(&actor->score) == -200);
    rollout_fini(&rollout);
    actor_destroy(actor);
    policy_destroy(policy);
}
