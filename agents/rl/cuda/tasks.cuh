/* tasks.cuh - the environments of one tile, as collect() steps them.
 *
 * The whole block calls every method but observe(). The threads of its first warp each play one
 * environment, if there are enough; only their arguments and results count. */
#pragma once

#include "agents/rl/cuda/from_c.cuh"

/* A thread has its environment to itself, in registers. */
template <auto START, auto MOVE, auto OBSERVE, int SIZE> struct classic_player {
    static const int observation_size = SIZE;
    bool plays;
    uint32_t step_limit;
    tg_rng batch_rng;
    uint32_t *saved; /* An episode is saved without padding, so its doubles are misaligned. */
    classic_episode episode = {};

    METHOD classic_player(const train_arguments &run, uint32_t env, bool is_playing)
        : plays(is_playing), step_limit(run.step_limit), batch_rng(*(tg_rng *)run.environments),
          saved((uint32_t *)((tg_rng *)run.environments + 1) + env * (CLASSIC_EPISODE_BYTES / 4))
    {
        if (!plays)
            return;
        UNROLL
        for (int i = 0; i < CLASSIC_MAX_STATE_SIZE; i++)
            episode.state[i] = __builtin_bit_cast(double, u32x2{saved[2 * i], saved[2 * i + 1]});
        episode.steps = saved[2 * CLASSIC_MAX_STATE_SIZE];
    }

    METHOD void save() const
    {
        if (!plays)
            return;
        UNROLL
        for (int i = 0; i < 2 * CLASSIC_MAX_STATE_SIZE; i++)
            saved[i] = __builtin_bit_cast(u32x2, episode.state[i / 2])[i % 2];
        saved[2 * CLASSIC_MAX_STATE_SIZE] = episode.steps;
    }

    METHOD void observe(float *observation) const
    {
        OBSERVE(episode.state, observation);
    }

    METHOD classic_outcome move(float action)
    {
        if (!plays)
            return {};
        classic_outcome outcome = MOVE(episode.state, action);
        outcome.truncated = ++episode.steps >= step_limit;
        return outcome;
    }

    METHOD void restart_if(bool ended, uint64_t step_number)
    {
        if (!ended)
            return;
        tg_rng rng = train_restart_rng(batch_rng, step_number);
        START(episode.state, &rng);
        episode.steps = 0;
    }
};

#define CLASSIC_PLAYER(task) \
    classic_player<task::start, task::move, task::observe, TG_COUNT(task::scales)>

/* The block is one world, in shared memory, with a thread for each agent. */
struct tag_player {
    static_assert((int)TAG_TAGGERS == TRAIN_TILE && (int)TAG_AGENTS == TRAIN_BLOCK);
    static const int observation_size = TAG_OBSERVATION_SIZE;
    bool plays;
    int agent = (int)thread_in_block();
    tag_world *saved;

    static METHOD tag_world *world()
    {
        static SHARED tag_world shared;
        return &shared;
    }

    METHOD void copy(tag_world *to, const tag_world *from) const
    {
        for (uint32_t i = agent; i < sizeof *to / sizeof(uint32_t); i += TRAIN_BLOCK)
            __builtin_memcpy((uint32_t *)to + i, (const uint32_t *)from + i, sizeof(uint32_t));
    }

    METHOD tag_player(const train_arguments &run, uint32_t, bool is_playing)
        : plays(is_playing), saved((tag_world *)run.environments + block_index())
    {
        copy(world(), saved);
        __syncthreads();
    }

    METHOD void save() const
    {
        copy(saved, world());
    }

    METHOD void observe(float *observation) const
    {
        tag_observe(world(), agent, observation);
    }

    METHOD classic_outcome move(float action)
    {
        if (plays)
            tag_chase(world(), agent, (int)action);
        if (agent == 0)
            tag_tick(world());
        __syncthreads();
        if (agent >= TAG_TAGGERS)
            tag_flee(world(), agent);
        __syncthreads();
        if (!plays)
            return {};
        return {(double)tag_reward(world(), agent), false, tag_is_over(world())};
    }

    METHOD void restart_if(bool, uint64_t)
    {
        if (!tag_is_over(world()))
            return;
        __syncthreads();
        tag_scatter(world(), agent);
        __syncthreads();
    }
};
