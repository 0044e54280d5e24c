/* Episodes are played one after another in one environment. In a batch, those that end first would
 * be the short ones, and a device would be asked about steps that do not count. */
#include "agents/rl/evaluation.h"

#include <errno.h>
#include <inttypes.h>

#include "agents/rl/distribution.h"
#include "common/macros.h"

struct player {
    controller_fn *act;
    void *context;
    struct env *env;
    struct env_results results;
    float *action;
    uint64_t steps;
};

static int play_episode(struct player *player, uint64_t max_steps, double *episode_return,
                        struct tg_error *err)
{
    struct env *env = player->env;
    const struct env_results *results = &player->results;
    *episode_return = 0;
    for (uint64_t step = 0; step < max_steps; step++) {
        if (player->act(player->context, results->next, player->action, err) < 0 ||
            env->type->ops->step(env, player->action, results, err) < 0)
            return -1;
        player->steps++;
        *episode_return += *results->rewards;
        if (*results->terminated || *results->truncated)
            return 0;
    }
    return tg_fail(err, ERANGE,
                   "an episode of %s had not ended after %" PRIu64
                   " steps; give it a limit, or raise --episode-steps",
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
        double value;
        if (play_episode(player, plan->max_episode_steps, &value, err) < 0)
            return -1;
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
    player.env = type->ops->create(type, 1, plan->seed, err);
    if (!player.env)
        return -1;
    env_results_init(&player.results, &type->spec, 1);
    player.action = tg_calloc(action_width(&type->spec.actions), sizeof(float));
    int status = play_all(&player, plan, result, err);
    free(player.action);
    env_results_fini(&player.results);
    type->ops->destroy(player.env);
    return status;
}

struct greedy {
    const struct policy *policy;
    struct network_pass *pass;
    float *inputs;
    float *outputs;
};

static int act_greedily(void *context, const float *observation, float *action,
                        struct tg_error *err TG_UNUSED)
{
    const struct greedy *greedy = context;
    const struct action_space *space = &greedy->policy->spec.actions;
    policy_inputs(greedy->policy, observation, 1, greedy->inputs);
    network_forward(greedy->pass, greedy->inputs, 1, greedy->outputs);
    distribution_for(space)->most_likely(greedy->outputs, space->size, action);
    distribution_action(space, action, action);
    return 0;
}

int evaluate_policy(const struct policy *policy, const struct env_type *type,
                    const struct evaluation_plan *plan, struct evaluation *result,
                    struct tg_error *err)
{
    if (policy_check_fit(&policy->spec, &type->spec, err) < 0)
        return -1;
    struct greedy greedy = {
        .policy = policy,
        .pass = network_pass_create(&policy->network, 1),
        .inputs = tg_calloc(policy->spec.observation_size, sizeof(float)),
        .outputs = tg_calloc(distribution_output_count(&policy->spec.actions), sizeof(float)),
    };
    int status = evaluate(act_greedily, &greedy, type, plan, result, err);
    network_pass_destroy(greedy.pass);
    free(greedy.inputs);
    free(greedy.outputs);
    return status;
}
