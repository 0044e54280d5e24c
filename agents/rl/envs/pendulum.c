/* A rod of 1 kg and 1 m, to be swung up and held there by a weak motor at its end. The angle is 0
 * when it is upright. SI units. */
#include "agents/rl/envs/classic.h"
#include "common/macros.h"

enum {
    ANGLE,
    SPIN
};

static const double gravity = 10;
static const double inertia = 1.0 / 3;
static const double max_spin = 8;
static const double tick_s = 0.05;
static const float min_torque = -2;
static const float max_torque = 2;

static void start(double *state, struct tg_rng *rng)
{
    state[ANGLE] = tg_rng_uniform(rng, -M_PI, M_PI);
    state[SPIN] = tg_rng_uniform(rng, -1, 1);
}

static struct classic_outcome move(double *state, double action)
{
    double torque = TG_CLAMP(action, min_torque, max_torque);
    double tilt = remainder(state[ANGLE], 2 * M_PI);
    double cost = tilt * tilt + 0.1 * state[SPIN] * state[SPIN] + 0.001 * torque * torque;

    /* Semi-implicit Euler: the angle moves by the new velocity. */
    double spin = state[SPIN] + tick_s * (gravity / 2 * sin(state[ANGLE]) + torque) / inertia;
    state[SPIN] = TG_CLAMP(spin, -max_spin, max_spin);
    state[ANGLE] += tick_s * state[SPIN];
    return (struct classic_outcome){.reward = -cost};
}

static void observe(const double *state, float *observation)
{
    observation[0] = (float)cos(state[ANGLE]);
    observation[1] = (float)sin(state[ANGLE]);
    observation[2] = (float)state[SPIN];
}

static const float scales[] = {1, 1, 4};

const struct classic_task classic_pendulum = {
    .type.spec.name = "Pendulum-v1",
    .type.spec.observation_size = TG_COUNT(scales),
    .type.spec.observation_scales = scales,
    .type.spec.actions = {ACTION_CONTINUOUS, .size = 1, .low = &min_torque, .high = &max_torque},
    .type.spec.solved_return = -200,
    .type.spec.default_steps = 500000,
    .type.ops = &classic_ops,
    .step_limit = 200,
    .start = start,
    .move = move,
    .observe = observe,
};
