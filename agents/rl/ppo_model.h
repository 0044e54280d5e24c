/* ppo_model.h - the part of PPO that learns: a policy, a critic and their optimisers.
 *
 * It knows nothing of environments, so its rollouts may come from anywhere. One update is
 * ppo_model_learn(), or its steps taken one by one:
 *
 *     ppo_model_assess(model, rollout);
 *     for each minibatch of each epoch:
 *         ppo_model_differentiate(model, minibatch);
 *         ... model->gradient may be changed here, as by averaging it with others' ...
 *         ppo_model_apply(model);
 */
#pragma once

#include "agents/rl/adam.h"
#include "agents/rl/auxiliary.h"
#include "agents/rl/hyper.h"
#include "agents/rl/ppo_loss.h"
#include "agents/rl/ternary.h"

struct ppo_settings {
    size_t env_count;
    size_t rollout_steps; /* in each environment */
    size_t epochs;
    size_t minibatch_size;
    size_t hidden_width;
    size_t hidden_layers;
    float learning_rate;
    float gamma;
    float lambda;
    float clip;
    float entropy_weight;
    float max_gradient_norm;
    enum weight_kind weights;  /* of the policy */
    float value_replay_weight; /* Only ppo_model_learn() takes the auxiliary losses. */
    float reward_prediction_weight;
};

/* The first leaves out what only the learners in floating point take. */
void ppo_set_shared_defaults(const struct env_spec *spec, struct hypers *hypers);
void ppo_set_defaults(const struct env_spec *spec, struct hypers *hypers);
struct ppo_settings ppo_settings_from(const struct hypers *hypers);

struct network_shape ppo_shape(const struct ppo_settings *settings, size_t inputs, size_t outputs);

/* What it takes to train one network. */
struct descent {
    struct network *network;
    struct network_pass *pass;
    struct adam adam;
    float *outputs;
    float *output_gradient;
    float *gradient; /* its part of the model's */
    float *exact;    /* NULL, or the parameters before weights_round() */
};

struct ppo_model {
    struct ppo_settings settings;
    struct policy *policy;
    struct network critic;

    float *gradient; /* by the policy's parameters, then by the critic's */
    size_t gradient_count;

    struct descent policy_descent;
    struct descent critic_descent;
    float *minibatch_inputs;
    struct auxiliary *auxiliary; /* NULL unless one of its losses has a weight */
};

/* Draws the first weights from `rng`, or leaves them zero if that is NULL. */
struct ppo_model *ppo_model_create(const struct env_spec *spec, const struct ppo_settings *settings,
                                   struct tg_rng *rng);
void ppo_model_destroy(struct ppo_model *model); /* Accepts NULL. */

void ppo_model_checkpoint(struct ppo_model *model, struct checkpoint *checkpoint);

/* Fills in the rollout's values and advantages. */
void ppo_model_assess(struct ppo_model *model, struct rollout *rollout);

/* Overwrites model->gradient. The minibatch is no larger than the settings say. */
void ppo_model_differentiate(struct ppo_model *model, const struct minibatch *batch);

/* Clips model->gradient, and takes a step against it. */
void ppo_model_apply(struct ppo_model *model);

/* A whole update, from a rollout that is left as it was but for its values and advantages. */
void ppo_model_learn(struct ppo_model *model, struct rollout *rollout, struct tg_rng *rng);
