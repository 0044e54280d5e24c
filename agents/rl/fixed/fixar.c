/* The border with floating point: environments and saved policies have floats, and the model none.
 * Each conversion is one IEEE operation, so every processor agrees on it. */
#include "agents/rl/fixed/fixar.h"

#include <errno.h>

#include "agents/rl/distribution.h"
#include "agents/rl/fixed/model.h"
#include "agents/rl/ppo_model.h"

struct fixar {
    struct learner learner;
    struct tg_rng rng;
    struct fixed_model *model;
    struct policy *policy; /* a copy of the model's, for saving */
    struct actor *actor;
    uint64_t narrow_after;
    fixed *inputs;
};

static struct fixar *fixar_of(struct learner *learner)
{
    return TG_CONTAINER(learner, struct fixar, learner);
}

static void set_defaults(const struct env_spec *spec, struct hypers *hypers)
{
    ppo_set_shared_defaults(spec, hypers);
    hypers_set(hypers, HYPER_NARROW_AFTER, 16384);
}

static int check(const struct learner_plan *plan, struct tg_error *err)
{
    double rate = plan->hypers.values[HYPER_LR];
    if (rate > 0 && fixed_from_real(rate) == 0)
        return tg_fail(err, EINVAL, "--lr %g is zero in fixed point; the least is 1e-6", rate);
    return 0;
}

static void copy_policy(struct fixar *fixar)
{
    struct network *network = &fixar->policy->network;
    for (size_t i = 0; i < network->parameter_count; i++)
        network->parameters[i] = fixed_to_real(fixar->model->policy.network.parameters[i]);
}

static const fixed *inputs_for(struct fixar *fixar, const float *observations, size_t env)
{
    const struct env_spec *spec = &fixar->policy->spec;
    const float *observation = observations + env * spec->observation_size;
    for (size_t i = 0; i < spec->observation_size; i++)
        fixar->inputs[i] = fixed_from_real(observation[i] / spec->observation_scales[i]);
    return fixar->inputs;
}

static void choose_action(struct fixar *fixar, size_t env)
{
    const struct action_space *space = fixar->model->space;
    const fixed *inputs = inputs_for(fixar, fixar->actor->results.next, env);
    const fixed *draw = fixed_model_act(fixar->model, inputs, &fixar->rng);
    float *action = fixar->actor->actions + env * action_width(space);
    for (size_t i = 0; i < action_width(space); i++)
        action[i] = space->kind == ACTION_DISCRETE ? (float)draw[i] : fixed_to_real(draw[i]);
    distribution_action(space, action, action);
}

static void record_outcome(struct fixar *fixar, size_t env)
{
    struct fixed_model *model = fixar->model;
    const struct env_results *results = &fixar->actor->results;
    float discount_rate = fixed_to_real(FIXED_ONE - model->settings.gamma);
    struct fixed_outcome outcome = {
        .reached_inputs = inputs_for(fixar, results->reached, env),
        .reward = fixed_from_real(discount_rate * results->rewards[env]),
        .terminated = results->terminated[env],
        .truncated = results->truncated[env],
    };
    fixed_model_record(model, model->count - model->settings.env_count + env, &outcome);
}

static int advance(struct learner *learner, struct tg_error *err)
{
    struct fixar *fixar = fixar_of(learner);
    struct fixed_model *model = fixar->model;
    bool is_narrow = learner->score->steps >= fixar->narrow_after;
    model->policy.network.is_narrow = is_narrow;
    model->critic.network.is_narrow = is_narrow;
    if (model->count == model->capacity) {
        fixed_model_learn(model, &fixar->rng);
        copy_policy(fixar);
    }

    for (size_t env = 0; env < model->settings.env_count; env++)
        choose_action(fixar, env);
    if (actor_apply(fixar->actor, err) < 0)
        return -1;
    for (size_t env = 0; env < model->settings.env_count; env++)
        record_outcome(fixar, env);
    return 0;
}

static void checkpoint_fixar(struct learner *learner, struct checkpoint *checkpoint)
{
    struct fixar *fixar = fixar_of(learner);
    CHECKPOINT_VALUE(checkpoint, "fixar", "random", &fixar->rng.state);
    policy_checkpoint(fixar->policy, checkpoint);
    bool has_episodes = actor_checkpoint(fixar->actor, checkpoint);
    fixed_model_checkpoint(fixar->model, checkpoint, has_episodes);
}

static void destroy(struct learner *learner)
{
    struct fixar *fixar = fixar_of(learner);
    actor_destroy(fixar->actor);
    fixed_model_destroy(fixar->model);
    policy_destroy(fixar->policy);
    free(fixar->inputs);
    free(fixar);
}

static const struct learner_ops ops = {advance, checkpoint_fixar, destroy};

static struct fixed_settings in_fixed_point(const struct ppo_settings *settings, uint64_t max_steps)
{
    return (struct fixed_settings){
        .env_count = (size_t)TG_MIN(settings->env_count, max_steps),
        .rollout_steps = settings->rollout_steps,
        .epochs = settings->epochs,
        .minibatch_size = settings->minibatch_size,
        .learning_rate = fixed_from_real(settings->learning_rate),
        .gamma = fixed_from_real(settings->gamma),
        .lambda = fixed_from_real(settings->lambda),
        .clip = fixed_from_real(settings->clip),
        .max_gradient_norm = fixed_from_real(settings->max_gradient_norm),
    };
}

static struct learner *create(const struct learner_plan *plan, struct tg_error *err)
{
    const struct env_spec *spec = &plan->env->spec;
    struct ppo_settings in_floats = ppo_settings_from(&plan->hypers);
    struct fixed_settings settings = in_fixed_point(&in_floats, plan->max_steps);
    struct network_shape shape =
        ppo_shape(&in_floats, spec->observation_size, distribution_output_count(&spec->actions));

    struct fixar *fixar = TG_NEW(struct fixar);
    fixar->rng = tg_rng_seeded(plan->seed);
    fixar->narrow_after = (uint64_t)plan->hypers.values[HYPER_NARROW_AFTER];
    fixar->inputs = tg_calloc(spec->observation_size, sizeof(fixed));
    fixar->policy = policy_create(spec, &shape);
    fixar->model = fixed_model_create(&fixar->policy->spec.actions, &shape, &settings, &fixar->rng);
    copy_policy(fixar);

    uint64_t env_seed = tg_rng_next(&fixar->rng);
    fixar->actor = actor_create(fixar->policy, plan->env, settings.env_count, env_seed, err);
    if (!fixar->actor) {
        destroy(&fixar->learner);
        return NULL;
    }
    fixar->learner = (struct learner){
        .ops = &ops,
        .policy = fixar->policy,
        .score = &fixar->actor->score,
        .steps_per_advance = settings.env_count,
    };
    return &fixar->learner;
}

const struct learner_type fixar_learner = {
    .name = "fixar",
    .set_defaults = set_defaults,
    .check = check,
    .create = create,
};
