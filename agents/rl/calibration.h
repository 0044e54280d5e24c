/* calibration.h - how large a policy's numbers get in play, which is what quantising it needs. */
#pragma once

#include "agents/rl/policy.h"

enum {
    CALIBRATION_STEPS = 8192 /* of play, which are enough to find the ranges */
};

struct calibration {
    float *observations;              /* a magnitude above 0 for each element, before scaling */
    float layers[NETWORK_MAX_LAYERS]; /* and one for the outputs of each layer */
};

/* Plays about `steps` seeded steps. There is nothing to release if it fails. */
int calibration_init(struct calibration *calibration, const struct policy *policy,
                     const struct env_type *type, uint64_t steps, struct tg_error *err);
void calibration_fini(struct calibration *calibration);
