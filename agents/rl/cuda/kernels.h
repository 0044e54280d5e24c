/* kernels.h - the contract between the host and the kernels of PPO; both compile it.
 *
 * A block works on a tile of 32 samples. It keeps a network's activations in shared memory, with a
 * row for each unit and a column for each sample, and reads the weights through the cache.
 *
 * Environments and rollouts lie as they do on the CPU, so either can go on from the other. No sum's
 * order depends on timing or on the model of GPU, so a run can be repeated bit for bit. */
#pragma once

#include <stdint.h>

#include "agents/rl/rollout.h"

#ifdef __CUDA__
#define ON_GPU(type) type *
#else
#define ON_GPU(type) uint64_t
#endif

enum {
    TRAIN_BLOCK = 128,
    TRAIN_SHUFFLE_BLOCK = 1024,
    TRAIN_TILE = 32,
    TRAIN_ROW_FLOATS = TRAIN_TILE + 4, /* The spare ones put adjacent rows in different banks. */
    TRAIN_MOST_ENDS = 8,               /* of a network's inputs, and of its outputs */
    TRAIN_MOST_HIDDEN_UNITS = 288,     /* so that a block needs under 48 KiB */
    TRAIN_MOST_PARTS = 256,            /* blocks that share a network's gradient */
};

/* In the order of an update. Each takes a struct train_arguments. Each task also has a kernel that
 * plays it, collect_TASK, with a block for each tile of environments. */
#define TRAIN_KERNELS(X)                                                             \
    X(assess)        /* a block for each tile of the rollout: the critic's values */ \
    X(estimate)      /* a thread for each environment: advantages */                 \
    X(shuffle)       /* a block for each minibatch: its samples, and their spread */ \
    X(differentiate) /* a block for each network and part: that part's gradient */   \
    X(add_parts)     /* a block for each 32 parameters: the gradient, and squares */ \
    X(descend)       /* a thread for each parameter: clipping and Adam */            \
    X(tally)         /* one block, after collecting: the episodes that ended */

#define TRAIN_KERNEL_ID(name) TRAIN_##name,

enum train_kernel {
    TRAIN_KERNELS(TRAIN_KERNEL_ID) TRAIN_collect,
    TRAIN_KERNEL_COUNT
};

enum train_role {
    TRAIN_POLICY,
    TRAIN_CRITIC,
    TRAIN_ROLE_COUNT
};

/* Its widths are padded to multiples of 4 by units whose parameters are zero, and stay so. */
struct train_network {
    uint32_t inputs;
    uint32_t width;
    uint32_t depth; /* hidden layers */
    uint32_t outputs;
};

struct train_layer {
    uint32_t inputs;
    uint32_t units;
    uint32_t weights; /* where they start among the network's parameters, unit by unit */
    uint32_t biases;
    uint32_t input_row;
    uint32_t output_row;
};

/* The output layer's index is the depth. */
static inline struct train_layer train_layer_of(struct train_network network, uint32_t index)
{
    struct train_layer layer;
    layer.inputs = index == 0 ? network.inputs : network.width;
    layer.units = index == network.depth ? network.outputs : network.width;
    layer.output_row = network.inputs + index * network.width;
    layer.input_row = layer.output_row - layer.inputs;
    layer.weights = (layer.input_row + index) * network.width;
    layer.biases = layer.weights + layer.units * layer.inputs;
    return layer;
}

static inline uint32_t train_parameter_count(struct train_network network)
{
    return train_layer_of(network, network.depth).biases + network.outputs;
}

static inline struct train_network train_network_of(struct train_network policy, uint32_t role)
{
    policy.outputs = role == TRAIN_CRITIC ? 4 : policy.outputs;
    return policy;
}

/* The generator from which a classic task's episode starts, when the run's step of this number has
 * ended the one before. The CPU draws from one sequence instead, which threads cannot. */
static inline struct tg_rng train_restart_rng(struct tg_rng batch, uint64_t step_number)
{
    return tg_rng_seeded(batch.state + step_number);
}

struct train_spread {
    float mean;
    float deviation;
};

struct train_optimiser {
    uint64_t steps;
    float mean_scale; /* Adam's corrections for this step */
    float square_scale;
};

struct train_tally {
    uint64_t episodes;
    double latest[SCORE_WINDOW]; /* returns, the newest first */
};

/* One launch of collect_TASK or tally. */
struct train_stretch {
    struct tg_rng rng;     /* Actions take the numbers that the CPU would. */
    uint64_t steps_before; /* in the whole run */
    uint32_t first_step;   /* within the rollout */
    uint32_t end_step;
    ON_GPU(const float) actions; /* to replay recorded steps: if set, they replace those chosen */
};

struct train_arguments {
    /* The policy's, then from `span` on the critic's. */
    ON_GPU(float) parameters;
    ON_GPU(float) gradient;
    ON_GPU(float) means;
    ON_GPU(float) mean_squares;
    ON_GPU(float) parts;   /* TRAIN_MOST_PARTS gradients */
    ON_GPU(float) squares; /* of the gradient, summed by 32s */
    ON_GPU(struct train_optimiser) optimiser;

    /* As in struct actor. */
    ON_GPU(void) environments; /* what env_ops.save() gives */
    ON_GPU(float) observations;
    ON_GPU(double) returns;

    /* As in struct rollout. */
    ON_GPU(struct transition) transitions;
    ON_GPU(float) inputs;
    ON_GPU(float) reached_inputs;
    ON_GPU(float) draws;
    ON_GPU(float) values;
    ON_GPU(float) cut_values;
    ON_GPU(float) advantages;
    ON_GPU(uint32_t) order;

    ON_GPU(struct train_spread) spreads; /* of each minibatch's advantages */
    ON_GPU(uint32_t) endings;            /* for each step and tile, a bit for each environment */
    ON_GPU(double) ended_returns;        /* by transition, where an episode ended */
    ON_GPU(struct train_tally) tally;

    struct train_stretch stretch;
    uint64_t shuffle_seed;
    uint32_t minibatch; /* its number within the epoch */

    struct train_network policy;
    uint32_t span; /* a multiple of TRAIN_BLOCK */
    uint32_t env_count;
    uint32_t sample_count;
    uint32_t minibatch_size;
    uint32_t observation_size;
    uint32_t step_limit; /* of a classic task */
    uint32_t choices;    /* 0 for one continuous action */
    float action_low;
    float action_high;
    float scales[TRAIN_MOST_ENDS];

    float learning_rate;
    float gamma;
    float lambda;
    float clip;
    float entropy_weight;
    float max_gradient_norm;
};

/* How many of the generator's numbers distribution.c takes for one action. */
static inline uint32_t train_numbers_per_draw(const struct train_arguments *run)
{
    return run->choices ? 1 : 2;
}

static inline uint32_t train_tiles(uint32_t samples)
{
    return (samples + TRAIN_TILE - 1) / TRAIN_TILE;
}

/* The last may be smaller than the others. */
static inline uint32_t train_minibatch_samples(const struct train_arguments *run,
                                               uint32_t minibatch)
{
    uint32_t rest = run->sample_count - minibatch * run->minibatch_size;
    return rest < run->minibatch_size ? rest : run->minibatch_size;
}

static inline uint32_t train_part_count(const struct train_arguments *run)
{
    uint32_t tiles = train_tiles(train_minibatch_samples(run, run->minibatch));
    return tiles < TRAIN_MOST_PARTS ? tiles : (uint32_t)TRAIN_MOST_PARTS;
}
