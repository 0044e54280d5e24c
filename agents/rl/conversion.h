/* conversion.h - a trained policy in other arithmetic: how well it plays, and what it takes. */
#pragma once

#include "agents/rl/evaluation.h"

enum form {
    FORM_FP32,
    FORM_FIXED,
    FORM_TERNARY,
    FORM_BINARY,
    FORM_SPIKING,
    FORM_COUNT
};

extern const char *const form_names[FORM_COUNT];

struct conversion {
    struct evaluation evaluation;
    uint64_t bytes; /* of its numbers, packed */

    /* Means for one action. A bias is an addition, and so is a synaptic operation. */
    double multiplications;
    double additions;
    double spikes;
    double synaptic_operations;

    float thresholds[NETWORK_MAX_LAYERS]; /* of each hidden layer of a spiking network */
};

/* Refuses a form that such a network does not have. */
int conversion_check(enum form form, enum network_activation activation, size_t hidden_layers,
                     struct tg_error *err);

/* Plays the plan's episodes in a form that has been checked. `ticks` is for a spiking network. */
int conversion_evaluate(const struct policy *policy, enum form form, size_t ticks,
                        const struct env_type *type, const struct evaluation_plan *plan,
                        struct conversion *result, struct tg_error *err);
