#include "agents/rl/spiking.h"

#include <assert.h>

#include "agents/rl/vectorised.h"
#include "common/alloc.h"

static void wire_layer(struct spiking_network *spiking, size_t layer, const float *rows)
{
    size_t sources = spiking->network->shape.widths[layer];
    size_t width = spiking->network->shape.widths[layer + 1];
    float *synapses = tg_calloc(sources * width, sizeof(float));
    for (size_t unit = 0; unit < width; unit++, rows += sources + 1) {
        for (size_t source = 0; source < sources; source++)
            synapses[source * width + unit] = spiking->thresholds[layer - 1] * rows[source];
        spiking->currents[layer][unit] = rows[sources];
    }
    spiking->synapses[layer] = synapses;
}

void spiking_init(struct spiking_network *spiking, const struct network *network,
                  const float *largest, size_t ticks)
{
    const struct network_shape *shape = &network->shape;
    assert(shape->activation == NETWORK_RELU && shape->layer_count >= 2 && ticks > 0);
    *spiking = (struct spiking_network){.network = network, .ticks = ticks};
    const float *rows = network->parameters;
    for (size_t layer = 0; layer < shape->layer_count; layer++) {
        size_t width = shape->widths[layer + 1];
        if (layer + 1 < shape->layer_count) /* At zero, a silent layer would always fire. */
            spiking->thresholds[layer] = largest[layer] > 0 ? largest[layer] : 1;
        spiking->currents[layer] = tg_calloc(width, sizeof(float));
        spiking->potentials[layer] = tg_calloc(width, sizeof(float));
        if (layer > 0)
            wire_layer(spiking, layer, rows);
        rows += network_layer_size(shape, layer);
    }
}

void spiking_fini(struct spiking_network *spiking)
{
    for (size_t layer = 0; layer < NETWORK_MAX_LAYERS; layer++) {
        free(spiking->currents[layer]);
        free(spiking->synapses[layer]);
        free(spiking->potentials[layer]);
    }
}

static void present(struct spiking_network *spiking, const float *inputs)
{
    const struct network_shape *shape = &spiking->network->shape;
    const float *row = spiking->network->parameters;
    for (size_t unit = 0; unit < shape->widths[1]; unit++, row += shape->widths[0] + 1) {
        float current = row[shape->widths[0]];
        for (size_t i = 0; i < shape->widths[0]; i++)
            current += row[i] * inputs[i];
        spiking->currents[0][unit] = current;
    }
    for (size_t layer = 0; layer < shape->layer_count; layer++) {
        for (size_t unit = 0; unit < shape->widths[layer + 1]; unit++)
            spiking->potentials[layer][unit] = spiking->thresholds[layer] / 2;
    }
}

VECTORISED static void charge(float *restrict potentials, const float *inputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        potentials[i] += inputs[i];
}

static void fire(struct spiking_network *spiking, size_t layer)
{
    const size_t *widths = spiking->network->shape.widths;
    size_t targets = widths[layer + 2];
    float *potentials = spiking->potentials[layer];
    for (size_t unit = 0; unit < widths[layer + 1]; unit++) {
        if (potentials[unit] < spiking->thresholds[layer])
            continue;
        potentials[unit] -= spiking->thresholds[layer];
        charge(spiking->potentials[layer + 1], spiking->synapses[layer + 1] + unit * targets,
               targets);
        spiking->spikes++;
        spiking->synaptic_operations += targets;
    }
}

void spiking_forward(struct spiking_network *spiking, const float *inputs, float *outputs)
{
    const struct network_shape *shape = &spiking->network->shape;
    size_t last = shape->layer_count - 1;
    present(spiking, inputs);
    for (size_t tick = 0; tick < spiking->ticks; tick++) {
        for (size_t layer = 0; layer <= last; layer++) {
            charge(spiking->potentials[layer], spiking->currents[layer], shape->widths[layer + 1]);
            if (layer < last)
                fire(spiking, layer);
        }
    }
    for (size_t unit = 0; unit < shape->widths[last + 1]; unit++)
        outputs[unit] = spiking->potentials[last][unit] / (float)spiking->ticks;
}
