/* A pole hinged on a cart, to be kept upright by pushing the cart left (0) or right (1).
 * After Barto, Sutton and Anderson (1983), without friction. SI units. */
#include "agents/rl/envs/classic.h"
#include "common/macros.h"

enum {
    POSITION,
    VELOCITY,
    ANGLE,
    SPIN,
    STATE_SIZE
};

static const double gravity = 9.8;
static const double pole_mass = 0.1;
static const double total_mass = 1.1;
static const double half_length = 0.5;
static const double push_force = 10;
static const double tick_s = 0.02;
static const double max_position = 2.4;
static const double max_angle = 12 * M_PI / 180;

static void start(double *state, struct tg_rng *rng)
{
    for (int i = 0; i < STATE_SIZE; i++)
        state[i] = tg_rng_uniform(rng, -0.05, 0.05);
}

static struct classic_outcome move(double *state, double action)
{
    double sine = sin(state[ANGLE]);
    double cosine = cos(state[ANGLE]);
    double lever = pole_mass * half_length / total_mass;
    double force = (2 * action - 1) * push_force;

    double drive = force / total_mass + lever * state[SPIN] * state[SPIN] * sine;
    double angular_acceleration =
        (gravity * sine - drive * cosine) / (half_length * 4 / 3 - lever * cosine * cosine);
    double acceleration = drive - lever * angular_acceleration * cosine;

    /* Explicit Euler: positions move by the old velocities. */
    state[POSITION] += tick_s * state[VELOCITY];
    state[VELOCITY] += tick_s * acceleration;
    state[ANGLE] += tick_s * state[SPIN];
    state[SPIN] += tick_s * angular_acceleration;

    bool fell = fabs(state[POSITION]) > max_position || fabs(state[ANGLE]) > max_angle;
    return (struct classic_outcome){.reward = 1, .terminated = fell};
}

static void observe(const double *state, float *observation)
{
    for (int i = 0; i < STATE_SIZE; i++)
        observation[i] = (float)state[i];
}

static const float scales[] = {2.4F, 2, 0.21F, 2};

const struct classic_task classic_cartpole = {
    .type.spec.name = "CartPole-v1",
    .type.spec.observation_size = TG_COUNT(scales),
    .type.spec.observation_scales = scales,
    .type.spec.actions = {ACTION_DISCRETE, .size = 2},
    .type.spec.solved_return = 475,
    .type.spec.default_steps = 200000,
    .type.ops = &classic_ops,
    .step_limit = 500,
    .start = start,
    .move = move,
    .observe = observe,
};
