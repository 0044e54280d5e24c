/* A car too weak to climb out of a valley without swinging: drive left (0), coast (1) or drive
 * right (2). After Moore (1990). Velocities are per step. */
#include "agents/rl/envs/classic.h"
#include "common/macros.h"

enum {
    POSITION,
    VELOCITY
};

static const double engine = 0.001;
static const double gravity = 0.0025;
static const double max_speed = 0.07;
static const double left_wall = -1.2;
static const double right_end = 0.6;
static const double goal = 0.5;

static void start(double *state, struct tg_rng *rng)
{
    state[POSITION] = tg_rng_uniform(rng, -0.6, -0.4);
    state[VELOCITY] = 0;
}

static struct classic_outcome move(double *state, double action)
{
    double velocity = state[VELOCITY] + (action - 1) * engine - gravity * cos(3 * state[POSITION]);
    velocity = TG_CLAMP(velocity, -max_speed, max_speed);
    double position = TG_CLAMP(state[POSITION] + velocity, left_wall, right_end);
    if (position <= left_wall && velocity < 0)
        velocity = 0;

    state[POSITION] = position;
    state[VELOCITY] = velocity;
    return (struct classic_outcome){.reward = -1, .terminated = position >= goal && velocity >= 0};
}

static void observe(const double *state, float *observation)
{
    observation[0] = (float)state[POSITION];
    observation[1] = (float)state[VELOCITY];
}

static const float scales[] = {0.9F, 0.07F};

const struct classic_task classic_mountain_car = {
    .type.spec.name = "MountainCar-v0",
    .type.spec.observation_size = TG_COUNT(scales),
    .type.spec.observation_scales = scales,
    .type.spec.actions = {ACTION_DISCRETE, .size = 3},
    .type.spec.solved_return = -110,
    .type.spec.default_steps = 1000000,
    .type.ops = &classic_ops,
    .step_limit = 200,
    .start = start,
    .move = move,
    .observe = observe,
};
