/* gradient.cuh - one step of the optimiser, in three launches.
 *
 * A block takes tiles of the minibatch through one network, its loss and back, and sums their
 * gradients into a part of its own. Atomic additions would spare a launch, but their order varies.
 */
#pragma once

#include "agents/rl/cuda/network.cuh"

/* As ppo_policy_loss() and ppo_entropy_loss(), for one sample. */
DEVICE void differentiate_policy_loss(const train_arguments &run, uint32_t row, uint32_t index,
                                      float count)
{
    static SHARED sample_outputs gradients[TRAIN_TILE];
    float *gradient = gradients[lane_index()];
    for (uint32_t i = 0; i < run.policy.outputs; i++)
        gradient[i] = 0;
    const float *outputs = gather_outputs(run.policy, row);
    float ratio = expf(log_probability(run, outputs, run.draws[index], gradient) -
                       run.transitions[index].log_probability);

    train_spread spread = run.spreads[run.minibatch];
    float advantage = (run.advantages[index] - spread.mean) / spread.deviation;
    float gain = ratio * advantage;
    float clipped_gain = TG_CLAMP(ratio, 1 - run.clip, 1 + run.clip) * advantage;
    float slope = gain <= clipped_gain ? -gain / count : 0;
    for (uint32_t i = 0; i < run.policy.outputs; i++)
        gradient[i] *= slope;

    if (run.entropy_weight > 0 && run.choices)
        categorical_entropy(outputs, run.choices, -run.entropy_weight / count, gradient);
    else if (run.entropy_weight > 0)
        normal_entropy(outputs, 1, -run.entropy_weight / count, gradient);
    for (uint32_t i = 0; i < run.policy.outputs; i++)
        activation(row + i, lane_index()) = gradient[i];
}

/* As ppo_value_loss(). The outputs that pad the first are zero already. */
DEVICE void differentiate_value_loss(const train_arguments &run, uint32_t row, uint32_t index,
                                     float count)
{
    float &value = activation(row, lane_index());
    value = (value - (run.values[index] + run.advantages[index])) / count;
}

DEVICE void ignore_column(train_network network, uint32_t row)
{
    for (uint32_t i = 0; i < network.outputs; i++)
        activation(row + i, lane_index()) = 0;
}

KERNEL(TRAIN_BLOCK, 4) differentiate(train_arguments run)
{
    uint32_t role = block_index() % TRAIN_ROLE_COUNT;
    uint32_t part = block_index() / TRAIN_ROLE_COUNT;
    train_network network = train_network_of(run.policy, role);
    const float *parameters = run.parameters + role * run.span;
    const uint32_t *order = run.order + run.minibatch * run.minibatch_size;
    uint32_t count = train_minibatch_samples(&run, run.minibatch);

    for (uint32_t tile = part; tile < train_tiles(count); tile += TRAIN_MOST_PARTS) {
        uint32_t place = tile * TRAIN_TILE + lane_index();
        uint32_t index = place < count ? order[place] : 0;
        load_inputs(run, run.inputs, index, place < count);
        uint32_t row = forward(parameters, network);
        if (warp_index() == 0) {
            if (place >= count)
                ignore_column(network, row);
            else if (role == TRAIN_POLICY)
                differentiate_policy_loss(run, row, index, (float)count);
            else
                differentiate_value_loss(run, row, index, (float)count);
        }
        backward(parameters, network, run.parts + block_index() * run.span, tile > part);
    }
}

/* What undoes an average's start at zero. */
DEVICE float correction(double decay, uint64_t steps)
{
    double power = 1;
    for (; steps > 0; steps /= 2, decay *= decay)
        power *= steps % 2 ? decay : 1;
    return (float)(1 / (1 - power));
}

KERNEL(TRAIN_BLOCK, 4) add_parts(train_arguments run)
{
    const uint32_t WARPS = TRAIN_BLOCK / WARP;
    static SHARED float sums[WARPS][WARP];
    uint32_t index = block_index() * WARP + lane_index();
    uint32_t role = index / run.span;
    bool is_used = index % run.span < train_parameter_count(train_network_of(run.policy, role));
    uint32_t parts = is_used ? train_part_count(&run) : 0;

    float sum = 0;
#pragma unroll 8
    for (uint32_t part = warp_index(); part < parts; part += WARPS)
        sum += run.parts[part * TRAIN_ROLE_COUNT * run.span + index];
    sums[warp_index()][lane_index()] = sum;
    __syncthreads();
    if (warp_index() > 0)
        return;

    UNROLL
    for (uint32_t warp = 1; warp < WARPS; warp++)
        sum += sums[warp][lane_index()];
    run.gradient[index] = sum;
    float squares = warp_sum(sum * sum);
    if (lane_index() == 0)
        run.squares[block_index()] = squares;

    if (index == 0) { /* Nothing else in this launch reads it. */
        uint64_t steps = run.optimiser->steps + 1;
        *run.optimiser = {steps, correction(ADAM_MEAN_DECAY, steps),
                          correction(ADAM_SQUARE_DECAY, steps)};
    }
}

/* As gradient_clip() and adam_step(), for each network apart. */
KERNEL(TRAIN_BLOCK, 4) descend(train_arguments run)
{
    uint32_t index = thread_index();
    const float *squares = run.squares + index / run.span * (run.span / WARP);
    float sum = 0;
    for (uint32_t i = thread_in_block(); i < run.span / WARP; i += TRAIN_BLOCK)
        sum += squares[i];
    float norm = sqrtf(block_sum<TRAIN_BLOCK>(sum));

    float slope = run.gradient[index];
    if (norm > run.max_gradient_norm)
        slope *= run.max_gradient_norm / norm;
    run.parameters[index] -=
        adam_move(&run.means[index], &run.mean_squares[index], slope,
                  run.learning_rate * run.optimiser->mean_scale, run.optimiser->square_scale);
}
