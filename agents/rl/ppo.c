/* The actor fills a rollout. The critic then values it, and both networks descend their losses
 * for a few epochs of shuffled minibatches. The two share no weights and are clipped apart, so the
 * size of the rewards cannot drown the policy's gradient. */
#include "agents/rl/ppo.h"

#include <string.h>

#include "agents/rl/adam.h"
#include "agents/rl/distribution.h"
#include "agents/rl/ppo_loss.h"
#include "common/macros.h"

struct settings {
    size_t env_count;
    size_t rollout_steps; /* in each environment */
    size_t epochs;
    size_t minibatch_size;
    size_t hidden_width;
    float learning_rate;
    float gamma;
    float lambda;
    float clip;
    float max_gradient_norm;
};

static struct settings settings_for(const struct learner_plan *plan)
{
    bool discrete = plan->env->spec.actions.kind == ACTION_DISCRETE;
    return (struct settings){
        .env_count = TG_MIN(16, plan->max_steps),
        .rollout_steps = 64,
        .epochs = 4,
        .minibatch_size = 256,
        .hidden_width = 64,
        .learning_rate = 0.002F,
        .gamma = discrete ? 0.99F : 0.95F,
        .lambda = 0.98F,
        .clip = 0.2F,
        .max_gradient_norm = 0.5F,
    };
}

/* What it takes to train one network. */
struct descent {
    struct network *network;
    struct network_pass *pass;
    struct adam adam;
    float *outputs;
    float *output_gradient;
    float *gradient;
};

static void descent_init(struct descent *descent, struct network *network, size_t batch_size)
{
    size_t output_count = batch_size * network->shape.widths[network->shape.layer_count];
    descent->network = network;
    descent->pass = network_pass_create(network, batch_size);
    adam_init(&descent->adam, network->parameter_count);
    descent->outputs = tg_calloc(output_count, sizeof(float));
    descent->output_gradient = tg_calloc(output_count, sizeof(float));
    descent->gradient = tg_calloc(network->parameter_count, sizeof(float));
}

static void descent_fini(struct descent *descent)
{
    network_pass_destroy(descent->pass);
    adam_fini(&descent->adam);
    free(descent->outputs);
    free(descent->output_gradient);
    free(descent->gradient);
}

/* Follows the gradient that a loss has left in output_gradient. */
static void descend(struct descent *descent, const struct settings *settings)
{
    struct network *network = descent->network;
    network_backward(descent->pass, descent->output_gradient, descent->gradient);
    gradient_clip(descent->gradient, network->parameter_count, settings->max_gradient_norm);
    adam_step(&descent->adam, network->parameters, descent->gradient, settings->learning_rate);
}

struct ppo {
    struct learner learner;
    struct settings settings;
    struct tg_rng rng;

    struct policy *policy;
    struct network critic;
    struct descent policy_descent;
    struct descent critic_descent;

    struct actor *actor;
    struct rollout rollout;
    uint32_t *order; /* of the rollout's transitions in this epoch */
    float *minibatch_inputs;
};

static void estimate_values(struct ppo *ppo)
{
    struct rollout *rollout = &ppo->rollout;
    struct network_pass *pass = ppo->critic_descent.pass;
    size_t width = ppo->policy->spec.observation_size;

    for (size_t first = 0; first < rollout->count; first += ppo->settings.minibatch_size) {
        size_t count = TG_MIN(ppo->settings.minibatch_size, rollout->count - first);
        network_forward(pass, rollout->inputs + first * width, count, rollout->values + first);
    }
    for (size_t i = 0; i < rollout->count; i++) {
        if (rollout_is_cut_at(rollout, i))
            network_forward(pass, rollout->reached_inputs + i * width, 1, &rollout->cut_values[i]);
    }
}

static void learn_from_minibatch(struct ppo *ppo, const struct minibatch *batch)
{
    const struct env_spec *spec = &ppo->policy->spec;
    size_t width = spec->observation_size;
    for (size_t i = 0; i < batch->count; i++) {
        memcpy(ppo->minibatch_inputs + i * width, ppo->rollout.inputs + batch->indices[i] * width,
               width * sizeof(float));
    }

    struct descent *policy = &ppo->policy_descent;
    network_forward(policy->pass, ppo->minibatch_inputs, batch->count, policy->outputs);
    ppo_policy_loss(batch, &spec->actions, ppo->settings.clip, policy->outputs,
                    policy->output_gradient);
    descend(policy, &ppo->settings);

    struct descent *critic = &ppo->critic_descent;
    network_forward(critic->pass, ppo->minibatch_inputs, batch->count, critic->outputs);
    ppo_value_loss(batch, critic->outputs, critic->output_gradient);
    descend(critic, &ppo->settings);
}

/* Fills `order` with a random permutation, by the inside-out Fisher-Yates shuffle. */
static void shuffle(uint32_t *order, size_t count, struct tg_rng *rng)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = tg_rng_below(rng, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

static void learn_from_rollout(struct ppo *ppo)
{
    const struct settings *settings = &ppo->settings;
    struct rollout *rollout = &ppo->rollout;
    estimate_values(ppo);
    rollout_estimate_advantages(rollout, settings->gamma, settings->lambda);

    for (size_t epoch = 0; epoch < settings->epochs; epoch++) {
        shuffle(ppo->order, rollout->count, &ppo->rng);
        for (size_t first = 0; first < rollout->count; first += settings->minibatch_size) {
            size_t count = TG_MIN(settings->minibatch_size, rollout->count - first);
            learn_from_minibatch(ppo, &(struct minibatch){rollout, ppo->order + first, count});
        }
    }
    rollout->count = 0;
}

/* Learning comes before acting, so the final policy is one that the score has seen at work. */
static int advance(struct learner *learner, struct tg_error *err)
{
    struct ppo *ppo = TG_CONTAINER(learner, struct ppo, learner);
    if (ppo->rollout.count == ppo->rollout.capacity)
        learn_from_rollout(ppo);
    if (actor_step(ppo->actor, &ppo->rng, err) < 0)
        return -1;
    rollout_record(&ppo->rollout, ppo->actor);
    return 0;
}

static void destroy(struct learner *learner)
{
    struct ppo *ppo = TG_CONTAINER(learner, struct ppo, learner);
    free(ppo->minibatch_inputs);
    free(ppo->order);
    rollout_fini(&ppo->rollout);
    actor_destroy(ppo->actor);
    descent_fini(&ppo->critic_descent);
    descent_fini(&ppo->policy_descent);
    network_fini(&ppo->critic);
    policy_destroy(ppo->policy);
    free(ppo);
}

static void create_networks(struct ppo *ppo, const struct env_spec *spec)
{
    size_t hidden = ppo->settings.hidden_width;
    size_t outputs = distribution_output_count(&spec->actions);
    struct network_shape policy_shape = {3, {spec->observation_size, hidden, hidden, outputs}};
    struct network_shape critic_shape = {3, {spec->observation_size, hidden, hidden, 1}};

    /* The first policy prefers no action. The first critic has random preferences among states,
     * which make the policy explore where every reward is the same; with a flat critic, it rarely
     * finds Acrobot's goal. */
    ppo->policy = policy_create(spec, &policy_shape);
    network_randomise(&ppo->policy->network, 0.01, &ppo->rng);
    network_init(&ppo->critic, &critic_shape);
    network_randomise(&ppo->critic, 1, &ppo->rng);

    descent_init(&ppo->policy_descent, &ppo->policy->network, ppo->settings.minibatch_size);
    descent_init(&ppo->critic_descent, &ppo->critic, ppo->settings.minibatch_size);
}

static struct learner *create(const struct learner_plan *plan, struct tg_error *err)
{
    const struct env_spec *spec = &plan->env->spec;
    struct settings settings = settings_for(plan);
    struct ppo *ppo = TG_NEW(struct ppo);
    ppo->settings = settings;
    ppo->rng = tg_rng_seeded(plan->seed);

    create_networks(ppo, spec);
    rollout_init(&ppo->rollout, spec, settings.env_count, settings.rollout_steps);
    ppo->order = tg_calloc(ppo->rollout.capacity, sizeof *ppo->order);
    ppo->minibatch_inputs =
        tg_calloc(settings.minibatch_size * spec->observation_size, sizeof(float));

    uint64_t env_seed = tg_rng_next(&ppo->rng);
    ppo->actor = actor_create(ppo->policy, plan->env, settings.env_count, env_seed, err);
    if (!ppo->actor) {
        destroy(&ppo->learner);
        return NULL;
    }
    ppo->learner = (struct learner){
        .type = &ppo_learner,
        .policy = ppo->policy,
        .score = &ppo->actor->score,
        .steps_per_advance = settings.env_count,
    };
    return &ppo->learner;
}

const struct learner_type ppo_learner = {
    .name = "ppo",
    .create = create,
    .advance = advance,
    .destroy = destroy,
};
