/* spiking.h - a ReLU network run as integrate-and-fire neurons, whose rates stand for its values.
 *
 * A hidden neuron's potential starts at half its layer's threshold. On each tick it gains its
 * input, and if it reaches the threshold the neuron fires and loses that much. A spike carries the
 * threshold times each outgoing weight. Observations and biases are constant inputs. The outputs
 * never fire: they are their mean input over the ticks. No state lasts from one call to the next.
 */
#pragma once

#include "agents/rl/network.h"

struct spiking_network {
    const struct network *network;
    size_t ticks;
    float thresholds[NETWORK_MAX_LAYERS];

    float *currents[NETWORK_MAX_LAYERS]; /* each neuron's constant input */
    float *synapses[NETWORK_MAX_LAYERS]; /* what spikes bring to a layer: a row for each source */
    float *potentials[NETWORK_MAX_LAYERS];

    /* Over all calls. A synaptic operation is one spike reaching one neuron. */
    uint64_t spikes;
    uint64_t synaptic_operations;
};

/* Borrows the network, which has a hidden layer. `largest` bounds each hidden layer's outputs: a
 * neuron that is given so much fires on every tick. */
void spiking_init(struct spiking_network *spiking, const struct network *network,
                  const float *largest, size_t ticks);
void spiking_fini(struct spiking_network *spiking);

void spiking_forward(struct spiking_network *spiking, const float *inputs, float *outputs);
