#include "sim/train/evolve.h"

#include <assert.h>

#include "common/clock.h"
#include "common/macros.h"

enum {
    PAIRS = 16 /* for each update */
};

static const double noise_deviation = 0.07;
static const double slowdown_weight = 0.1;
static const double p99_wait_weight = 0.04;

/* An episode in which one job was lucky must not outvote the others. Slowdown and the longest
 * waits hang on fewer jobs than completion does, and would drown it in their noise. */
static const struct ratios largest_difference = {
    .completion = 0.15, .slowdown = 0.35, .p99_wait = 0.35};

/* Pulls the scores back to the rule's wherever the episodes have no opinion. */
static const double weight_decay = 0.15;

/* Marks the seeds of episodes for training; those for comparing lack it. */
static const uint64_t training_bit = UINT64_C(1) << 63;

/* Adam (Kingma and Ba, 2015). */
struct optimiser {
    double mean[RL_WEIGHTS];
    double square[RL_WEIGHTS];
    uint32_t steps;
};

static void descend(struct optimiser *optimiser, const double *gradient, double rate,
                    union rl_weights *weights)
{
    static const double mean_memory = 0.9;
    static const double square_memory = 0.99;
    optimiser->steps++;
    double mean_share = 1 - pow(mean_memory, optimiser->steps);
    double square_share = 1 - pow(square_memory, optimiser->steps);
    for (size_t i = 0; i < RL_WEIGHTS; i++) {
        optimiser->mean[i] += (1 - mean_memory) * (gradient[i] - optimiser->mean[i]);
        optimiser->square[i] +=
            (1 - square_memory) * (gradient[i] * gradient[i] - optimiser->square[i]);
        double step =
            optimiser->mean[i] / mean_share / (sqrt(optimiser->square[i] / square_share) + 1e-9);
        bool reaches_a_score = i >= (size_t)RL_INPUTS * RL_ROW || i % RL_ROW < RL_SCORES;
        if (reaches_a_score)
            step += weight_decay * weights->all[i];
        weights->all[i] -= (float)(rate * step);
    }
}

/* The logarithm of a ratio; 0 for an episode in which nothing ran. */
static double log_ratio(double a, double b)
{
    return a > 0 && b > 0 ? log(a / b) : 0;
}

/* Waits are often none at all, so they count from a tenth of a completion time. */
static struct ratios log_ratios(const struct replay_metrics *a, const struct replay_metrics *b)
{
    double floor_s = 0.1 * fmin(a->mean_completion_s, b->mean_completion_s);
    return (struct ratios){
        .completion = log_ratio(a->mean_completion_s, b->mean_completion_s),
        .slowdown = log_ratio(a->mean_bounded_slowdown, b->mean_bounded_slowdown),
        .p99_wait = log_ratio(fmax(a->p99_wait_s, floor_s), fmax(b->p99_wait_s, floor_s)),
    };
}

static double within(double value, double limit)
{
    return TG_CLAMP(value, -limit, limit);
}

static void try_pair(struct episode *episode, const union rl_weights *weights, struct tg_rng *rng,
                     double *gradient)
{
    double noise[RL_WEIGHTS];
    union rl_weights plus;
    union rl_weights minus;
    for (size_t i = 0; i < RL_WEIGHTS; i++) {
        noise[i] = noise_deviation * tg_rng_normal(rng);
        plus.all[i] = weights->all[i] + (float)noise[i];
        minus.all[i] = weights->all[i] - (float)noise[i];
    }
    struct replay_metrics with = episode_play_weights(episode, &plus);
    struct replay_metrics against = episode_play_weights(episode, &minus);
    struct ratios by = log_ratios(&with, &against);
    double loss = within(by.completion, largest_difference.completion) +
                  slowdown_weight * within(by.slowdown, largest_difference.slowdown) +
                  p99_wait_weight * within(by.p99_wait, largest_difference.p99_wait);
    for (size_t i = 0; i < RL_WEIGHTS; i++)
        gradient[i] += loss * noise[i];
}

static const struct source *source_at(const struct evolution *evolution, size_t turn)
{
    size_t round = 0;
    for (size_t i = 0; i < evolution->source_count; i++)
        round += evolution->sources[i].turns;
    assert(round > 0);
    const struct source *source = evolution->sources;
    for (turn %= round; turn >= source->turns; source++)
        turn -= source->turns;
    return source;
}

uint32_t evolve(const struct evolution *evolution, union rl_weights *weights)
{
    struct optimiser optimiser = {0};
    struct episode episode = {0};
    struct tg_rng rng = tg_rng_seeded(evolution->seed);
    double began_s = tg_cpu_s();
    double time_share = 0;
    size_t turn = 0;
    while (optimiser.steps < evolution->updates && time_share < 1) {
        double progress = fmax((double)optimiser.steps / evolution->updates, time_share);
        double gradient[RL_WEIGHTS] = {0};
        for (size_t pair = 0; pair < PAIRS && time_share < 1; pair++) {
            episode_draw(&episode, source_at(evolution, turn++), tg_rng_next(&rng) | training_bit);
            try_pair(&episode, weights, &rng, gradient);
            time_share = (tg_cpu_s() - began_s) / evolution->cpu_s;
        }
        descend(&optimiser, gradient, evolution->rate * (1 - progress), weights);
        if (evolution->on_update)
            evolution->on_update(optimiser.steps, evolution->updates);
    }
    episode_fini(&episode);
    return optimiser.steps;
}

struct ratios compare_on(const struct source *source, uint32_t episodes,
                         const union rl_weights *weights, const struct rival *rival)
{
    struct episode episode = {0};
    struct ratios sum = {0};
    for (uint32_t played = 0; played < episodes; played++) {
        struct policy *policy = rival_create_policy(rival);
        episode_draw(&episode, source, played);
        struct replay_metrics theirs = episode_play(&episode, policy);
        struct replay_metrics ours = episode_play_weights(&episode, weights);
        policy_destroy(policy);

        struct ratios by = log_ratios(&ours, &theirs);
        sum.completion += by.completion;
        sum.slowdown += by.slowdown;
        sum.p99_wait += by.p99_wait;
    }
    episode_fini(&episode);
    return (struct ratios){exp(sum.completion / episodes), exp(sum.slowdown / episodes),
                           exp(sum.p99_wait / episodes)};
}
