#include "agents/rl/actor.h"

#include "agents/rl/distribution.h"

struct actor *actor_create(const struct policy *policy, const struct env_type *type, size_t count,
                           uint64_t seed, struct tg_error *err)
{
    const struct env_spec *spec = &type->spec;
    if (policy_check_fit(&policy->spec, spec, err) < 0)
        return NULL;

    struct actor *actor = TG_NEW(struct actor);
    actor->policy = policy;
    actor->pass = network_pass_create(&policy->network, count);
    actor->inputs = tg_calloc(count * spec->observation_size, sizeof(float));
    actor->outputs = tg_calloc(count * distribution_output_count(&spec->actions), sizeof(float));
    actor->draws = tg_calloc(count * action_width(&spec->actions), sizeof(float));
    actor->actions = tg_calloc(count * action_width(&spec->actions), sizeof(float));
    actor->returns = tg_calloc(count, sizeof(double));
    env_results_init(&actor->results, spec, count);

    actor->env = type->ops->create(type, count, seed, err);
    if (!actor->env || type->ops->reset(actor->env, actor->results.next, err) < 0) {
        actor_destroy(actor);
        return NULL;
    }
    return actor;
}

void actor_destroy(struct actor *actor)
{
    if (!actor)
        return;
    if (actor->env)
        actor->env->type->ops->destroy(actor->env);
    env_results_fini(&actor->results);
    network_pass_destroy(actor->pass);
    free(actor->inputs);
    free(actor->outputs);
    free(actor->draws);
    free(actor->actions);
    free(actor->returns);
    free(actor);
}

static int predict(struct actor *actor, struct tg_error *err)
{
    size_t count = actor->env->count;
    policy_inputs(actor->policy, actor->results.next, count, actor->inputs);
    if (actor->predict)
        return actor->predict(actor->predict_context, actor->inputs, count, actor->outputs, err);
    network_forward(actor->pass, actor->inputs, count, actor->outputs);
    return 0;
}

static void choose_actions(struct actor *actor, struct tg_rng *rng)
{
    const struct action_space *space = &actor->policy->spec.actions;
    const struct distribution *distribution = distribution_for(space);
    for (size_t i = 0; i < actor->env->count; i++) {
        const float *outputs = actor->outputs + i * distribution_output_count(space);
        float *draw = actor->draws + i * action_width(space);
        if (rng)
            distribution->sample(outputs, space->size, rng, draw);
        else
            distribution->most_likely(outputs, space->size, draw);
        distribution_action(space, draw, actor->actions + i * action_width(space));
    }
}

static bool episode_ended(const struct actor *actor, size_t index)
{
    return actor->results.terminated[index] || actor->results.truncated[index];
}

int actor_step(struct actor *actor, struct tg_rng *rng, struct tg_error *err)
{
    if (predict(actor, err) < 0)
        return -1;
    choose_actions(actor, rng);
    return actor_apply(actor, err);
}

int actor_apply(struct actor *actor, struct tg_error *err)
{
    struct env *env = actor->env;
    if (env->type->ops->step(env, actor->actions, &actor->results, err) < 0)
        return -1;

    actor->score.steps += env->count;
    for (size_t i = 0; i < env->count; i++) {
        actor->returns[i] += actor->results.rewards[i];
        if (episode_ended(actor, i)) {
            score_add_episode(&actor->score, actor->returns[i]);
            actor->returns[i] = 0;
        }
    }
    return 0;
}

bool actor_checkpoint(struct actor *actor, struct checkpoint *checkpoint)
{
    struct env *env = actor->env;
    const struct env_ops *ops = env->type->ops;
    struct tg_buffer state = {0};
    score_checkpoint(&actor->score, checkpoint);
    if (!checkpoint->is_loading)
        ops->save(env, &state, &checkpoint->failure);
    checkpoint_buffer(checkpoint, "actor", "environments", &state);
    bool has_episodes = state.size > 0;
    if (has_episodes && checkpoint->is_loading)
        ops->load(env, &state, &checkpoint->failure);
    tg_buffer_fini(&state);

    if (has_episodes) {
        checkpoint_floats(checkpoint, "actor", "observations", actor->results.next,
                          env->count * env->type->spec.observation_size);
        checkpoint_field(checkpoint, "actor", "returns", actor->returns,
                         env->count * sizeof *actor->returns);
    }
    return has_episodes;
}
