#include "agents/rl/actor.h"

#include <errno.h>

#include "agents/rl/distribution.h"

static bool fits(const struct env_spec *a, const struct env_spec *b)
{
    return a->observation_size == b->observation_size && a->actions.kind == b->actions.kind &&
           a->actions.size == b->actions.size;
}

struct actor *actor_create(const struct policy *policy, const struct env_type *type, size_t count,
                           uint64_t seed, struct tg_error *err)
{
    const struct env_spec *spec = &type->spec;
    if (!fits(&policy->spec, spec)) {
        tg_error_set(err, EINVAL, "a policy for %s does not fit the observations and actions of %s",
                     policy->spec.name, spec->name);
        return NULL;
    }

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

static void choose_actions(struct actor *actor, struct tg_rng *rng)
{
    const struct action_space *space = &actor->policy->spec.actions;
    const struct distribution *distribution = distribution_for(space);
    size_t count = actor->env->count;

    policy_inputs(actor->policy, actor->results.next, count, actor->inputs);
    network_forward(actor->pass, actor->inputs, count, actor->outputs);
    for (size_t i = 0; i < count; i++) {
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
    struct env *env = actor->env;
    choose_actions(actor, rng);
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

/* Only each environment's first episode counts. Taking the first episodes to end, wherever they
 * were played, would favour the short ones. */
int actor_evaluate(const struct policy *policy, const struct env_type *type, size_t episodes,
                   uint64_t seed, double *mean_return, struct tg_error *err)
{
    struct actor *actor = actor_create(policy, type, episodes, seed, err);
    if (!actor)
        return -1;

    bool *done = tg_calloc(episodes, sizeof *done);
    size_t playing = episodes;
    double total = 0;
    while (playing > 0 && actor_step(actor, NULL, err) == 0) {
        for (size_t i = 0; i < episodes; i++) {
            if (done[i])
                continue;
            total += actor->results.rewards[i];
            done[i] = episode_ended(actor, i);
            playing -= done[i];
        }
    }
    free(done);
    actor_destroy(actor);
    *mean_return = total / (double)episodes;
    return playing > 0 ? -1 : 0;
}
