/* Two links that hang from a fixed shoulder, with a motor at the elbow that gives a torque of -1
 * (0), 0 (1) or 1 (2). The tip must rise a link's length above the shoulder. After Sutton and
 * Barto's book. Each link has a mass, length and moment of inertia of 1, and its centre of mass in
 * the middle; those numbers are folded into the equations. */
#include "agents/rl/envs/classic.h"
#include "common/macros.h"

enum {
    SHOULDER,
    ELBOW,
    SHOULDER_SPIN,
    ELBOW_SPIN,
    STATE_SIZE
};

static const double gravity = 9.8;
static const double tick_s = 0.2;
static const double max_shoulder_spin = 4 * M_PI;
static const double max_elbow_spin = 9 * M_PI;

static void start(double *state, struct tg_rng *rng)
{
    for (int i = 0; i < STATE_SIZE; i++)
        state[i] = tg_rng_uniform(rng, -0.1, 0.1);
}

/* Solves M a = f for the joints' accelerations, where M is the symmetric mass matrix. */
static void differentiate(const double *state, double torque, double *rate)
{
    double shoulder_spin = state[SHOULDER_SPIN];
    double elbow_spin = state[ELBOW_SPIN];
    double sine = sin(state[ELBOW]);
    double cosine = cos(state[ELBOW]);

    double m11 = 3.5 + cosine;
    double m12 = 1.25 + cosine / 2;
    double m22 = 1.25;
    double outer_weight = gravity / 2 * sin(state[SHOULDER] + state[ELBOW]);
    double f1 = sine * elbow_spin * (elbow_spin / 2 + shoulder_spin) -
                1.5 * gravity * sin(state[SHOULDER]) - outer_weight;
    double f2 = torque - sine / 2 * shoulder_spin * shoulder_spin - outer_weight;
    double determinant = m11 * m22 - m12 * m12;

    rate[SHOULDER] = shoulder_spin;
    rate[ELBOW] = elbow_spin;
    rate[SHOULDER_SPIN] = (m22 * f1 - m12 * f2) / determinant;
    rate[ELBOW_SPIN] = (m11 * f2 - m12 * f1) / determinant;
}

/* One step of the classical Runge-Kutta method. */
static void integrate(double *state, double torque)
{
    static const double reach[] = {0, 0.5, 0.5, 1};
    static const double weight[] = {1, 2, 2, 1};
    double rate[STATE_SIZE] = {0};
    double sum[STATE_SIZE] = {0};

#pragma GCC unroll 4 /* so that the tables fold away */
    for (size_t stage = 0; stage < TG_COUNT(reach); stage++) {
        double probe[STATE_SIZE];
        for (int i = 0; i < STATE_SIZE; i++)
            probe[i] = state[i] + reach[stage] * tick_s * rate[i];
        differentiate(probe, torque, rate);
        for (int i = 0; i < STATE_SIZE; i++)
            sum[i] += weight[stage] * rate[i];
    }
    for (int i = 0; i < STATE_SIZE; i++)
        state[i] += tick_s / 6 * sum[i];
}

static struct classic_outcome move(double *state, double action)
{
    integrate(state, action - 1);
    state[SHOULDER] = remainder(state[SHOULDER], 2 * M_PI);
    state[ELBOW] = remainder(state[ELBOW], 2 * M_PI);
    state[SHOULDER_SPIN] = TG_CLAMP(state[SHOULDER_SPIN], -max_shoulder_spin, max_shoulder_spin);
    state[ELBOW_SPIN] = TG_CLAMP(state[ELBOW_SPIN], -max_elbow_spin, max_elbow_spin);

    double tip_height = -cos(state[SHOULDER]) - cos(state[SHOULDER] + state[ELBOW]);
    bool high_enough = tip_height > 1;
    return (struct classic_outcome){.reward = high_enough ? 0 : -1, .terminated = high_enough};
}

static void observe(const double *state, float *observation)
{
    observation[0] = (float)cos(state[SHOULDER]);
    observation[1] = (float)sin(state[SHOULDER]);
    observation[2] = (float)cos(state[ELBOW]);
    observation[3] = (float)sin(state[ELBOW]);
    observation[4] = (float)state[SHOULDER_SPIN];
    observation[5] = (float)state[ELBOW_SPIN];
}

static const float scales[] = {1, 1, 1, 1, 4, 8};

const struct classic_task classic_acrobot = {
    .type.spec.name = "Acrobot-v1",
    .type.spec.observation_size = TG_COUNT(scales),
    .type.spec.observation_scales = scales,
    .type.spec.actions = {ACTION_DISCRETE, .size = 3},
    .type.spec.solved_return = -100,
    .type.spec.default_steps = 500000,
    .type.ops = &classic_ops,
    .step_limit = 500,
    .start = start,
    .move = move,
    .observe = observe,
};
