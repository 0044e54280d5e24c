/* network.cuh - a network's passes over one tile, by a whole block.
 *
 * In each product a thread keeps 4 by 4 results in registers, so that it does 64 multiply-adds for
 * every 8 loads. Going backwards, each layer's activations are replaced by the loss's derivatives.
 */
#pragma once

#include "agents/rl/cuda/from_c.cuh"
#include "agents/rl/cuda/sums.cuh"

typedef float f32x4 __attribute__((ext_vector_type(4)));

enum {
    QUADS = TRAIN_TILE / 4,
    ROWS_AT_ONCE = TRAIN_BLOCK / QUADS,
};

/* The launch gives it a row for each of the policy's inputs and units. */
extern SHARED f32x4 activations[][TRAIN_ROW_FLOATS / 4];

DEVICE float &activation(uint32_t row, uint32_t sample)
{
    return ((float *)activations[row])[sample];
}

DEVICE f32x4 multiply_add(float factor, f32x4 values, f32x4 sums)
{
    UNROLL
    for (int i = 0; i < 4; i++)
        sums[i] = fmaf(factor, values[i], sums[i]);
    return sums;
}

DEVICE f32x4 gated(f32x4 values, f32x4 gates)
{
    UNROLL
    for (int i = 0; i < 4; i++)
        values[i] = gates[i] > 0 ? values[i] : 0;
    return values;
}

/* Makes sample `index` of a rollout's array the input of this lane's column, or zeros. */
DEVICE void load_inputs(const train_arguments &run, const float *samples, uint32_t index,
                        bool is_sample)
{
    for (uint32_t row = warp_index(); row < run.policy.inputs; row += TRAIN_BLOCK / WARP) {
        bool exists = is_sample && row < run.observation_size;
        activation(row, lane_index()) = exists ? samples[index * run.observation_size + row] : 0;
    }
}

/* The output layer is so narrow that its threads take one unit each. */
template <bool HIDDEN> DEVICE void forward_layer(const float *parameters, train_layer layer)
{
    const int UNITS = HIDDEN ? 4 : 1;
    uint32_t quad = thread_in_block() % QUADS;
    for (uint32_t unit = thread_in_block() / QUADS * UNITS; unit < layer.units;
         unit += ROWS_AT_ONCE * UNITS) {
        f32x4 sums[UNITS];
        const f32x4 *weights[UNITS];
        UNROLL
        for (int i = 0; i < UNITS; i++) {
            sums[i] = parameters[layer.biases + unit + i];
            weights[i] = (const f32x4 *)(parameters + layer.weights + (unit + i) * layer.inputs);
        }
        auto *inputs = activations + layer.input_row;
        for (uint32_t left = layer.inputs; left > 0; left -= 4, inputs += 4) {
            UNROLL
            for (int i = 0; i < UNITS; i++) {
                f32x4 four = *weights[i]++;
                UNROLL
                for (int j = 0; j < 4; j++)
                    sums[i] = multiply_add(four[j], inputs[j][quad], sums[i]);
            }
        }
        UNROLL
        for (int i = 0; i < UNITS; i++)
            activations[layer.output_row + unit + i][quad] =
                HIDDEN ? gated(sums[i], sums[i]) : sums[i];
    }
}

/* Waits for the block's inputs, and for its outputs. Returns the row of the first of those. */
DEVICE uint32_t forward(const float *parameters, train_network network)
{
    __syncthreads();
    for (uint32_t index = 0; index < network.depth; index++) {
        forward_layer<true>(parameters, train_layer_of(network, index));
        __syncthreads();
    }
    train_layer last = train_layer_of(network, network.depth);
    forward_layer<false>(parameters, last);
    __syncthreads();
    return last.output_row;
}

/* Adjacent threads take adjacent inputs, which keeps them in different banks. */
DEVICE void differentiate_weights(train_layer layer, float *gradient, bool adds)
{
    uint32_t input_step = layer.inputs / 4;
    uint32_t unit_step = layer.units / 4;
    for (uint32_t job = thread_in_block(); job < input_step * unit_step; job += TRAIN_BLOCK) {
        uint32_t input = job % input_step;
        uint32_t unit = job / input_step;
        float *corner = gradient + layer.weights + unit * layer.inputs + input;
        f32x4 sums[4] = {};
        UNROLL
        for (int i = 0; adds && i < 16; i++)
            sums[i / 4][i % 4] = corner[i / 4 * unit_step * layer.inputs + i % 4 * input_step];

#pragma unroll 1
        for (int quad = 0; quad < QUADS; quad++) {
            UNROLL
            for (int i = 0; i < 16; i++) {
                f32x4 deltas = activations[layer.output_row + unit + i / 4 * unit_step][quad];
                f32x4 inputs = activations[layer.input_row + input + i % 4 * input_step][quad];
                UNROLL
                for (int j = 0; j < 4; j++)
                    sums[i / 4][i % 4] = fmaf(deltas[j], inputs[j], sums[i / 4][i % 4]);
            }
        }
        UNROLL
        for (int i = 0; i < 16; i++)
            corner[i / 4 * unit_step * layer.inputs + i % 4 * input_step] = sums[i / 4][i % 4];
    }
}

DEVICE void differentiate_biases(train_layer layer, float *gradient, bool adds)
{
    for (uint32_t unit = thread_in_block(); unit < layer.units; unit += TRAIN_BLOCK) {
        f32x4 sums = {adds ? gradient[layer.biases + unit] : 0, 0, 0, 0};
        UNROLL
        for (int quad = 0; quad < QUADS; quad++)
            sums += activations[layer.output_row + unit][quad];
        gradient[layer.biases + unit] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
}

DEVICE void differentiate_inputs(const float *parameters, train_layer layer)
{
    uint32_t quad = thread_in_block() % QUADS;
    for (uint32_t input = thread_in_block() / QUADS * 4; input < layer.inputs;
         input += ROWS_AT_ONCE * 4) {
        f32x4 sums[4] = {};
        const float *weights = parameters + layer.weights + input;
        auto *deltas = activations + layer.output_row;
        for (uint32_t left = layer.units; left > 0; left -= 4, deltas += 4) {
            UNROLL
            for (int j = 0; j < 4; j++, weights += layer.inputs) {
                f32x4 four = *(const f32x4 *)weights;
                UNROLL
                for (int i = 0; i < 4; i++)
                    sums[i] = multiply_add(four[i], deltas[j][quad], sums[i]);
            }
        }
        UNROLL
        for (int i = 0; i < 4; i++) {
            f32x4 &place = activations[layer.input_row + input + i][quad];
            place = gated(sums[i], place);
        }
    }
}

/* Once forward()'s outputs have been replaced by the loss's derivatives, overwrites `gradient` or
 * adds to it. It waits for the block before and after. */
DEVICE void backward(const float *parameters, train_network network, float *gradient, bool adds)
{
    for (uint32_t index = network.depth + 1; index-- > 0;) {
        train_layer layer = train_layer_of(network, index);
        __syncthreads();
        differentiate_weights(layer, gradient, adds);
        differentiate_biases(layer, gradient, adds);
        __syncthreads();
        if (index > 0)
            differentiate_inputs(parameters, layer);
    }
}

/* Room for one sample's outputs side by side, as a distribution wants them. */
typedef float sample_outputs[TRAIN_MOST_ENDS + 1];

DEVICE const float *gather_outputs(train_network network, uint32_t output_row)
{
    static SHARED sample_outputs outputs[TRAIN_TILE];
    for (uint32_t i = 0; i < network.outputs; i++)
        outputs[lane_index()][i] = activation(output_row + i, lane_index());
    return outputs[lane_index()];
}

DEVICE float log_probability(const train_arguments &run, const float *outputs, float draw,
                             float *gradient)
{
    return run.choices ? categorical_log_probability(outputs, run.choices, &draw, gradient)
                       : normal_log_probability(outputs, 1, &draw, gradient);
}
