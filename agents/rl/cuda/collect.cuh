/* collect.cuh - playing. A block takes its tile of environments through many steps in one launch:
 * all of it runs the policy, and its first warp samples the actions and keeps the record. */
#pragma once

#include "agents/rl/cuda/network.cuh"
#include "agents/rl/cuda/tasks.cuh"

template <int SIZE>
DEVICE void store_scaled(const train_arguments &run, const float *observation, float *inputs)
{
    UNROLL
    for (int i = 0; i < SIZE; i++)
        inputs[i] = observation[i] / run.scales[i];
}

/* `number` counts the steps of all environments in this launch. */
DEVICE float draw_action(const train_arguments &run, const float *outputs, uint32_t number)
{
    float draw;
    tg_rng rng = run.stretch.rng;
    tg_rng_skip(&rng, (uint64_t)number * train_numbers_per_draw(&run));
    if (run.choices)
        categorical_sample(outputs, run.choices, &rng, &draw);
    else
        normal_sample(outputs, 1, &rng, &draw);
    return draw;
}

DEVICE float action_of(const train_arguments &run, float draw)
{
    float low = run.action_low;
    float high = run.action_high;
    action_space space = {run.choices ? ACTION_DISCRETE : ACTION_CONTINUOUS, 1, &low, &high};
    float action;
    distribution_action(&space, &draw, &action);
    return action;
}

template <typename Player> struct collector {
    static const int SIZE = Player::observation_size;
    const train_arguments &run;
    uint32_t env = block_index() * TRAIN_TILE + lane_index();
    bool plays = warp_index() == 0 && env < run.env_count;
    Player player = Player(run, env, plays);
    float observation[SIZE] = {};
    double episode_return = 0;

    /* `index` is the transition's, here and below. */
    METHOD void present_observation(uint32_t index) const
    {
        float inputs[(SIZE + 3) / 4 * 4] = {};
        store_scaled<SIZE>(run, observation, inputs);
        UNROLL
        for (uint32_t i = 0; i < TG_COUNT(inputs); i++)
            activation(i, lane_index()) = inputs[i];
        if (plays)
            store_scaled<SIZE>(run, observation, run.inputs + index * SIZE);
    }

    METHOD float choose_action(uint32_t output_row, uint32_t index, uint32_t number) const
    {
        const float *outputs = gather_outputs(run.policy, output_row);
        float draw = draw_action(run, outputs, number);
        run.draws[index] = draw;
        run.transitions[index].log_probability = log_probability(run, outputs, draw, nullptr);
        return run.stretch.actions ? run.stretch.actions[number] : action_of(run, draw);
    }

    METHOD void record(classic_outcome outcome, uint32_t index)
    {
        player.observe(observation);
        store_scaled<SIZE>(run, observation, run.reached_inputs + index * SIZE);
        run.transitions[index].reward = (float)outcome.reward;
        run.transitions[index].terminated = outcome.terminated;
        run.transitions[index].truncated = outcome.truncated;
        episode_return += (float)outcome.reward;
    }

    METHOD void end_episode(uint32_t index)
    {
        run.ended_returns[index] = episode_return;
        episode_return = 0;
        player.observe(observation);
    }

    METHOD void take_step(uint32_t step)
    {
        uint32_t index = step * run.env_count + env;
        uint32_t number = index - run.stretch.first_step * run.env_count;
        if (warp_index() == 0)
            present_observation(index);
        uint32_t output_row = forward(run.parameters, run.policy);
        classic_outcome outcome = player.move(plays ? choose_action(output_row, index, number) : 0);
        if (plays)
            record(outcome, index);

        bool ended = outcome.terminated || outcome.truncated;
        player.restart_if(ended, run.stretch.steps_before + number);
        if (ended)
            end_episode(index);
        uint32_t endings = warp_sum((uint32_t)ended << lane_index());
        if (thread_in_block() == 0)
            run.endings[step * train_tiles(run.env_count) + block_index()] = endings;
    }

    METHOD void collect()
    {
        if (plays) {
            player.observe(observation);
            episode_return = run.returns[env];
        }
        for (uint32_t step = run.stretch.first_step; step < run.stretch.end_step; step++)
            take_step(step);
        player.save();
        if (!plays)
            return;
        run.returns[env] = episode_return;
        UNROLL
        for (int i = 0; i < SIZE; i++)
            run.observations[env * SIZE + i] = observation[i];
    }
};

#define COLLECT(task, Player)                                  \
    KERNEL(TRAIN_BLOCK, 2) collect_##task(train_arguments run) \
    {                                                          \
        collector<Player>{run}.collect();                      \
    }

COLLECT(acrobot, CLASSIC_PLAYER(acrobot))
COLLECT(cartpole, CLASSIC_PLAYER(cartpole))
COLLECT(mountain_car, CLASSIC_PLAYER(mountain_car))
COLLECT(pendulum, CLASSIC_PLAYER(pendulum))
COLLECT(tag, tag_player)

/* Lists the episodes in some words of `endings`, from the last, after `later` others. */
DEVICE void list_latest(const train_arguments &run, uint32_t first, uint32_t end, uint32_t later)
{
    uint32_t tiles = train_tiles(run.env_count);
    for (uint32_t word = end; word > first && later < SCORE_WINDOW;) {
        uint32_t endings = run.endings[--word];
        while (endings && later < SCORE_WINDOW) {
            uint32_t lane = WARP - 1 - __builtin_clz(endings);
            uint32_t index = word / tiles * run.env_count + word % tiles * TRAIN_TILE + lane;
            run.tally->latest[later++] = run.ended_returns[index];
            endings ^= 1U << lane;
        }
    }
}

/* Each thread counts a run of words. Then it knows how many episodes ended after its own. */
KERNEL(TRAIN_BLOCK, 1) tally(train_arguments run)
{
    static SHARED uint32_t counts[TRAIN_BLOCK];
    uint32_t tiles = train_tiles(run.env_count);
    uint32_t words = (run.stretch.end_step - run.stretch.first_step) * tiles;
    uint32_t share = (words + TRAIN_BLOCK - 1) / TRAIN_BLOCK;
    uint32_t first = run.stretch.first_step * tiles + thread_in_block() * share;
    uint32_t end = min(first + share, run.stretch.end_step * tiles);

    uint32_t count = 0;
    for (uint32_t word = first; word < end; word++)
        count += __builtin_popcount(run.endings[word]);
    counts[thread_in_block()] = count;
    __syncthreads();

    uint32_t later = 0;
    for (uint32_t other = thread_in_block() + 1; other < TRAIN_BLOCK; other++)
        later += counts[other];
    list_latest(run, first, end, later);
    if (thread_in_block() == 0)
        run.tally->episodes = count + later;
}
