/* auxiliary.h - two more things for a critic to learn, from steps that are replayed; after UNREAL
 * (Jaderberg et al., 2017) and GUNREAL (Coppens et al., 2018).
 *
 * Value replay regresses the value of a recent state on its reward and the next state's value.
 * Reward prediction has a head on the critic's last hidden layer tell the sign of the coming
 * reward. It sees each sign equally often, however rare that is in play. */
#pragma once

#include "agents/rl/rollout.h"

struct auxiliary_settings {
    float value_weight;
    float reward_weight;
    size_t batch_size; /* for each loss */
    float gamma;
    float learning_rate; /* of the head */
};

struct auxiliary;

/* Borrows the critic, and sees changes to its parameters. */
struct auxiliary *auxiliary_create(const struct network *critic,
                                   const struct auxiliary_settings *settings);
void auxiliary_destroy(struct auxiliary *auxiliary); /* Accepts NULL. */
void auxiliary_checkpoint(struct auxiliary *auxiliary, struct checkpoint *checkpoint);

void auxiliary_remember(struct auxiliary *auxiliary, const struct rollout *rollout);

/* Replays some of what was remembered. Adds the derivatives of the weighted losses by the critic's
 * parameters to `gradient`, with the regression's targets held still, and returns their sum. */
float auxiliary_differentiate(struct auxiliary *auxiliary, struct tg_rng *rng, float *gradient);

/* Moves the head against its part of those derivatives. */
void auxiliary_apply(struct auxiliary *auxiliary);
