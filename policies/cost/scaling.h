/* scaling.h - how a time measured in one place carries over to another.
 *
 * A place is an amount of one device model. Its handicap is the logarithm of how slow it is: the
 * device's slowness, less the gain from having more of it. Each of the two is a sum of beliefs:
 * one about all work, and one for each level of the signature that says how this work differs.
 * A surprise is shared out by how unsure each belief is, as in a Kalman filter. */
#pragma once

#include <stdint.h>

#include "common/array.h"

struct scaling_place {
    uint64_t device;
    uint32_t milli;
    float log_amount;
    float nominal_slowness;
};

struct scaling_belief {
    float value;
    float certainty; /* the share of its first variance that has gone */
};

struct scaling_device {
    uint64_t key;
    struct scaling_belief slowness;
    uint32_t tries; /* runs there, however they ended */
};

/* The beliefs about one kind of work. Zeroed, they add nothing. */
struct scaling {
    TG_ARRAY(struct scaling_device) devices;
    struct scaling_belief gain;
};

enum {
    SCALING_LAYERS = 3
};

/* The first is about all work. The others may be NULL. */
struct scaling_layers {
    struct scaling *layers[SCALING_LAYERS];
};

void scaling_fini(struct scaling *scaling);

void scaling_count_try(struct scaling *scaling, uint64_t device);
uint32_t scaling_tries(const struct scaling *scaling, uint64_t device);

double scaling_handicap(const struct scaling_layers *beliefs, const struct scaling_place *place);

/* The same work took `log_ratio` longer at `to` than at `from`, give or take `variance`. */
void scaling_learn(const struct scaling_layers *beliefs, const struct scaling_place *from,
                   const struct scaling_place *to, double log_ratio, double variance);
