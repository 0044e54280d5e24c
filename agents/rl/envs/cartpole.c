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

/* An episode ends at max_angle. Up to there these series are as exact as a double, and quicker than
 * the C library. */
static double small_sine(double x)
{
    double y = x * x;
    double tail = 1.0 / 5040 - y * (1.0 / 362880 - y * (1.0 / 39916800));
    return x - x * y * (1.0 / 6 - y * (1.0 / 120 - y * tail));
}

static double small_cosine(double x)
{
    double y = x * x;
    double tail = 1.0 / 40320 - y * (1.0 / 3628800 - y * (1.0 / 479001600));
    return 1 - y * (1.0 / 2 - y * (1.0 / 24 - y * (1.0 / 720 - y * tail)));
}

static struct classic_outcome move(double *state, double action)
{
    double sine = small_sine(state[ANGLE]);
    double cosine = small_cosine(state[ANGLE]);
    double lever = pole_mass * half_length / total_mass;
    double push = (2 * action - 1) * (push_force / total_mass);

    double drive = push + lever * state[SPIN] * state[SPIN] * sine;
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
