/* prepare.cuh - from a rollout to minibatches: values, advantages, and each epoch's order. */
#pragma once

#include "agents/rl/cuda/network.cuh"

/* As rollout_is_cut_at(). */
DEVICE bool is_cut_at(const train_arguments &run, uint32_t index)
{
    const transition &step = run.transitions[index];
    return !step.terminated && (step.truncated || index + run.env_count >= run.sample_count);
}

DEVICE void evaluate(const train_arguments &run, const float *samples, uint32_t index, bool wanted,
                     float *values)
{
    load_inputs(run, samples, index, wanted);
    uint32_t row = forward(run.parameters + run.span, train_network_of(run.policy, TRAIN_CRITIC));
    if (wanted && warp_index() == 0)
        values[index] = activation(row, lane_index());
}

KERNEL(TRAIN_BLOCK, 4) assess(train_arguments run)
{
    uint32_t index = block_index() * TRAIN_TILE + lane_index();
    bool is_sample = index < run.sample_count;
    evaluate(run, run.inputs, index, is_sample, run.values);

    bool is_cut = is_sample && is_cut_at(run, index);
    if (warp_sum((uint32_t)is_cut) > 0) /* Every warp sees the same tile, so they agree. */
        evaluate(run, run.reached_inputs, index, is_cut, run.cut_values);
}

/* As rollout_estimate_advantages(). */
KERNEL(TRAIN_BLOCK, 1) estimate(train_arguments run)
{
    if (thread_index() >= run.env_count)
        return;
    float future = 0;
    for (uint32_t end = run.sample_count; end > 0; end -= run.env_count) {
        uint32_t index = end - run.env_count + thread_index();
        const transition &step = run.transitions[index];
        if (is_cut_at(run, index))
            future = run.cut_values[index];
        else if (step.terminated)
            future = 0;
        float value = run.values[index];
        float advantage = (1 - run.gamma) * step.reward + run.gamma * future - value;
        run.advantages[index] = advantage;
        future = value + run.lambda * advantage;
    }
}

/* A random permutation of the numbers below `count`, of which each thread can find its own element:
 * a Feistel cipher on just enough bits, applied until the result is in range. */
DEVICE uint32_t permuted(uint32_t number, uint32_t count, uint64_t key)
{
    uint32_t bits = 32 - __builtin_clz((count - 1) | 1);
    uint32_t low = (1U << bits / 2) - 1;
    uint32_t high = (1U << bits) - 1 - low;
    do {
        UNROLL
        for (uint64_t round = 0; round < 4; round++) {
            uint32_t kept = number & (round % 2 ? high : low);
            number ^= (uint32_t)tg_mix64(key + (round << 32) + kept) & (round % 2 ? low : high);
        }
    } while (number >= count);
    return number;
}

KERNEL(TRAIN_SHUFFLE_BLOCK, 1) shuffle(train_arguments run)
{
    uint64_t key = tg_mix64(run.shuffle_seed + run.optimiser->steps);
    uint32_t count = train_minibatch_samples(&run, block_index());
    uint32_t first = block_index() * run.minibatch_size;

    float sum = 0;
    for (uint32_t i = thread_in_block(); i < count; i += TRAIN_SHUFFLE_BLOCK) {
        uint32_t index = permuted(first + i, run.sample_count, key);
        run.order[first + i] = index;
        sum += run.advantages[index];
    }
    float mean = block_sum<TRAIN_SHUFFLE_BLOCK>(sum) / (float)count;

    float squares = 0;
    for (uint32_t i = thread_in_block(); i < count; i += TRAIN_SHUFFLE_BLOCK) {
        float difference = run.advantages[run.order[first + i]] - mean;
        squares += difference * difference;
    }
    float variance = block_sum<TRAIN_SHUFFLE_BLOCK>(squares) / (float)count;
    if (thread_in_block() == 0)
        run.spreads[block_index()] = {mean, sqrtf(variance) + 1e-8F};
}
