/* Episodes are played one after another in one environment. In a batch, those that end first would
 * be the short ones, and a device would be asked about steps that do not count. A task
 * with several agents is played a world at a time, which gives an episode for each of them. */
#include "agents/rl/evaluation.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "agents/rl/distribution.h"
#include "common/macros.h"

struct player {
    controller_fn *act;
    void *context;
    struct env *env;
    struct env_results results;
    float *actions;
    double *returns;
    uint64_t steps;
};

static int take_step(struct player *player, struct tg_error *err)
{
    struct env *env = player->env;
    const struct env_spec *spec = &env->type->spec;
    for (size_t i = 0; i < env->count; i++) {
        if (player->act(player->context, player->results.next + i * spec->observation_size,
                        player->actions + i * action_width(&spec->actions), err) < 0)
            return -1;
    }
    if (env->type->ops->step(env, player->actions, &player->results, err) < 0)
        return -1;
    player->steps += env->count;
    for (size_t i = 0; i < env->count; i++)
        player->returns[i] += player->results.rewards[i];
    return 0;
}

static int play_episode(struct player *player, uint64_t max_steps, struct tg_error *err)
{
    struct env *env = player->env;
    const struct env_results *results = &player->results;
    memset(player->returns, 0, env->count * sizeof *player->returns);
    for (uint64_t step = 0; step < max_steps; step++) {
        if (take_step(player, err) < 0)
            return -1;
        if (*results->terminated || *results->truncated)
            return 0;
    }
    return tg_fail(err, ERANGE,
                   "an episode of %s had not ended after %" PRIu64
                   " steps; give it a limit (for eval, --episode-steps allows more)",
                   env->type->spec.name, max_steps);
}

static int play_all(struct player *player, const struct evaluation_plan *plan,
                    struct evaluation *result, struct tg_error *err)
{
    double sum = 0;
    double squares = 0;
    *result = (struct evaluation){.least = INFINITY, .most = -INFINITY};
    if (player->env->type->ops->reset(player->env, player->results.next, err) < 0)
        return -1;
    for (uint64_t episode = 0; episode < plan->episodes; episode++) {
        size_t agent = (size_t)(episode % player->env->count);
        if (agent == 0 && play_episode(player, plan->max_episode_steps, err) < 0)
            return -1;
        double value = player->returns[agent];
        sum += value;
        squares += value * value;
        result->least = fmin(result->least, value);
        result->most = fmax(result->most, value);
    }
    result->steps = player->steps;
    result->mean = sum / (double)plan->episodes;
    result->deviation = sqrt(fmax(squares / (double)plan->episodes - pow(result->mean, 2), 0));
    return 0;
}

int evaluate(controller_fn *act, void *context, const struct env_type *type,
             const struct evaluation_plan *plan, struct evaluation *result, struct tg_error *err)
{
    struct player player = {.act = act, .context = context};
    size_t count = TG_MAX(type->spec.agents, 1U);
    player.env = type->ops->create(type, count, plan->seed, err);
    if (!player.env)
        return -1;
    env_results_init(&player.results, &type->spec, count);
    player.actions = tg_calloc(count * action_width(&type->spec.actions), sizeof(float));
    player.returns = tg_calloc(count, sizeof(double));
    int status = play_all(&player, plan, result, err);
    free(player.actions);
    free(player.returns);
    env_results_fini(&player.results);
    type->ops->destroy(player.env);
    return status;
}

struct greedy {
    const struct policy *policy;
    forward_fn *forward;
    void *context;
    float *inputs;
    float *outputs;
};

static int act_greedily(void *context, const float *observation, float *action,
                        struct tg_error *err TG_UNUSED)
{
    const struct greedy *greedy = context;
    const struct action_space *space = &greedy->policy->spec.actions;
    policy_inputs(greedy->policy, observation, 1, greedy->inputs);
    greedy->forward(greedy->context, greedy->inputs, greedy->outputs);
    distribution_for(space)->most_likely(greedy->outputs, space->size, action);
    distribution_action(space, action, action);
    return 0;
}

int evaluate_stand_in(const struct policy *policy, forward_fn *forward, void *context,
                      const struct env_type *type, const struct evaluation_plan *plan,
                      struct evaluation *result, struct tg_error *err)
{
    if (policy_check_fit(&policy->spec, &type->spec, err) < 0)
        return -1;
    struct greedy greedy = {
        .policy = policy,
        .forward = forward,
        .context = context,
        .inputs = tg_calloc(policy->spec.observation_size, sizeof(float)),
        .outputs = tg_calloc(distribution_output_count(&policy->spec.actions), sizeof(float)),
    };
    int status = evaluate(act_greedily, &greedy, type, plan, result, err);
    free(greedy.inputs);
    free(greedy.outputs);
    return status;
}

static void forward_one(void *pass, const float *inputs, float *outputs)
{
    network_forward(pass, inputs, 1, outputs);
}

int evaluate_policy(const struct policy *policy, const struct env_type *type,
                    const struct evaluation_plan *plan, struct evaluation *result,
                    struct tg_error *err)
{
    struct network_pass *pass = network_pass_create(&policy->network, 1);
    int status = evaluate_stand_in(policy, forward_one, pass, type, plan, result, err);
    network_pass_destroy(pass);
    return status;
}
