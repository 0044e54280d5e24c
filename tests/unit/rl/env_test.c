/* The tasks against steps worked out from their physics, and the batch's bookkeeping. */
#include <criterion/criterion.h>

#include "agents/rl/envs/classic.h"

static struct tg_error err;

TestSuite(env, .timeout = 120);

Test(env, names_ignore_case)
{
    cr_assert_eq(env_find("cartpole-V1"), &classic_cartpole.type);
    cr_assert_null(env_find("Pong"));
}

/* At rest, the equations of motion are 1.1 a + 0.05 b = 10 and a + 2 b / 3 = 0. */
Test(env, a_push_moves_the_cart_one_way_and_the_pole_the_other)
{
    double state[4] = {0};
    struct classic_outcome outcome = classic_cartpole.move(state, 1);
    cr_assert_float_eq(state[1], 0.02 * 400 / 41, 1e-12);
    cr_assert_float_eq(state[3], -0.02 * 600 / 41, 1e-12);
    cr_assert(state[0] == 0 && state[2] == 0 && !outcome.terminated);

    state[2] = 0.25;
    outcome = classic_cartpole.move(state, 1);
    cr_assert(outcome.terminated && outcome.reward == 1);
}

Test(env, the_car_stops_at_the_wall_and_wins_only_going_forwards)
{
    double at_wall[2] = {-1.19, -0.07};
    classic_mountain_car.move(at_wall, 0);
    cr_assert(at_wall[0] == -1.2 && at_wall[1] == 0);
    cr_assert(classic_mountain_car.move((double[]){0.49, 0.05}, 2).terminated);
    cr_assert_not(classic_mountain_car.move((double[]){0.58, -0.01}, 1).terminated);
}

Test(env, the_pendulum_limits_torque_and_charges_for_the_wrapped_angle)
{
    double state[2] = {2.5 * M_PI, 0};
    struct classic_outcome outcome = classic_pendulum.move(state, 100);
    cr_assert_float_eq(outcome.reward, -(M_PI * M_PI / 4 + 0.004), 1e-12);
    cr_assert_float_eq(state[1], 0.05 * (15 + 6), 1e-12);
    cr_assert_float_eq(state[0], 2.5 * M_PI + 0.05 * 1.05, 1e-12);
}

static double acrobot_energy(const double *state)
{
    double outer_spin = state[2] + state[3];
    double kinetic = (2.25 * state[2] * state[2] + 1.25 * outer_spin * outer_spin +
                      state[2] * outer_spin * cos(state[1])) /
                     2;
    return kinetic - 9.8 * (1.5 * cos(state[0]) + 0.5 * cos(state[0] + state[1]));
}

Test(env, the_acrobot_gains_the_energy_that_its_motor_supplies)
{
    for (int action = 0; action < 3; action++) {
        double state[4] = {0.6, -0.8, 0.5, 1};
        double before = acrobot_energy(state);
        cr_assert_eq(classic_acrobot.move(state, action).reward, -1);
        double work = (action - 1) * (state[1] + 0.8);
        cr_assert_float_eq(acrobot_energy(state) - before, work, 0.01);
    }
    struct classic_outcome upright = classic_acrobot.move((double[]){3, 0, 0, 0}, 1);
    cr_assert(upright.terminated && upright.reward == 0);
}

/* Repeats one action in a batch of two until the first environment's episode ends. */
static int play(const char *name, float action, struct env_results *results)
{
    const struct env_type *type = env_find(name);
    struct env *env = type->ops->create(type, 2, 7, &err);
    size_t size_bytes = type->spec.observation_size * sizeof(float);
    env_results_init(results, &type->spec, 2);
    cr_assert_eq(type->ops->reset(env, results->next, &err), 0);

    int steps = 0;
    bool ended = false;
    while (!ended) {
        cr_assert_eq(type->ops->step(env, (float[]){action, action}, results, &err), 0);
        steps++;
        ended = results->terminated[0] || results->truncated[0];
        cr_assert_eq(memcmp(results->reached, results->next, size_bytes) != 0, ended);
    }
    type->ops->destroy(env);
    return steps;
}

Test(env, a_fall_terminates_and_restarts)
{
    struct env_results results;
    cr_assert_lt(play("CartPole-v1", 1, &results), 20);
    cr_assert(results.terminated[0] && !results.truncated[0]);
    cr_assert_lt(results.reached[2], -0.2);
    for (int i = 0; i < 4; i++)
        cr_assert_leq(fabsf(results.next[i]), 0.05);
    env_results_fini(&results);
}

Test(env, the_step_limit_truncates_and_restarts)
{
    struct env_results results;
    cr_assert_eq(play("MountainCar-v0", 1, &results), 200);
    cr_assert(results.truncated[0] && !results.terminated[0]);
    cr_assert(results.next[0] >= -0.6 && results.next[0] <= -0.4 && results.next[1] == 0);
    cr_assert_neq(results.next[0], results.next[2], "each environment starts somewhere else");
    env_results_fini(&results);
}
