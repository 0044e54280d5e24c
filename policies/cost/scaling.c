#include "policies/cost/scaling.h"

#include <math.h>

/* Before any run, twice the CPUs or devices are taken to save 30%. */
static const double assumed_gain = 0.5;

/* First variances, for all work and then for each kind. */
static const double slowness_variances[SCALING_LAYERS] = {0.5, 0.08, 0.08};
static const double gain_variances[SCALING_LAYERS] = {0.1, 0.03, 0.03};

/* No belief becomes so sure that it cannot follow a change. */
static const double most_certainty = 0.95;

void scaling_fini(struct scaling *scaling)
{
    TG_ARRAY_FREE(&scaling->devices);
}

static struct scaling_device *find_device(const struct scaling *scaling, uint64_t key)
{
    TG_FOREACH (device, &scaling->devices)
        if (device->key == key)
            return device;
    return NULL;
}

static struct scaling_device *get_device(struct scaling *scaling, uint64_t key)
{
    struct scaling_device *device = find_device(scaling, key);
    if (device)
        return device;
    TG_PUSH(&scaling->devices, (struct scaling_device){.key = key});
    return &scaling->devices.items[scaling->devices.count - 1];
}

void scaling_count_try(struct scaling *scaling, uint64_t device)
{
    get_device(scaling, device)->tries++;
}

uint32_t scaling_tries(const struct scaling *scaling, uint64_t device)
{
    const struct scaling_device *found = find_device(scaling, device);
    return found ? found->tries : 0;
}

double scaling_handicap(const struct scaling_layers *beliefs, const struct scaling_place *place)
{
    double slowness = place->nominal_slowness;
    double gain = assumed_gain;
    for (size_t i = 0; i < SCALING_LAYERS; i++) {
        const struct scaling *layer = beliefs->layers[i];
        if (!layer)
            continue;
        const struct scaling_device *device = find_device(layer, place->device);
        slowness += device ? device->slowness.value : 0;
        gain += layer->gain.value;
    }
    return slowness - gain * place->log_amount;
}

/* A belief, and how much the ratio changes with it. */
struct lever {
    struct scaling_belief *belief;
    double first_variance;
    double effect;
};

static double variance_of(const struct lever *lever)
{
    return lever->first_variance * (1 - lever->belief->certainty);
}

void scaling_learn(const struct scaling_layers *beliefs, const struct scaling_place *from,
                   const struct scaling_place *to, double log_ratio, double variance)
{
    struct lever levers[3 * SCALING_LAYERS];
    size_t count = 0;
    for (size_t i = 0; i < SCALING_LAYERS; i++) {
        struct scaling *layer = beliefs->layers[i];
        if (!layer)
            continue;
        levers[count++] =
            (struct lever){&layer->gain, gain_variances[i], from->log_amount - to->log_amount};
        if (from->device == to->device)
            continue;
        get_device(layer, to->device); /* first, because adding one moves the others */
        levers[count++] =
            (struct lever){&get_device(layer, from->device)->slowness, slowness_variances[i], -1};
        levers[count++] =
            (struct lever){&get_device(layer, to->device)->slowness, slowness_variances[i], 1};
    }

    double surprise = log_ratio - (scaling_handicap(beliefs, to) - scaling_handicap(beliefs, from));
    for (size_t i = 0; i < count; i++)
        variance += variance_of(&levers[i]) * levers[i].effect * levers[i].effect;
    for (size_t i = 0; i < count; i++) {
        struct scaling_belief *belief = levers[i].belief;
        double share = variance_of(&levers[i]) * levers[i].effect / variance;
        double doubt = (1 - belief->certainty) * (1 - share * levers[i].effect);
        belief->value += (float)(share * surprise);
        belief->certainty = (float)fmin(1 - doubt, most_certainty);
    }
}
