#include <criterion/criterion.h>
#include <errno.h>
#include <string.h>

#include "agents/rl/evaluation.h"
#include "agents/rl/learner.h"
#include "common/buffer.h"

static struct tg_error err;

TestSuite(learner, .timeout = 120);

static struct learner *train(const char *env, uint64_t seed, uint64_t steps)
{
    struct learner_plan plan = {.env = env_find(env), .seed = seed, .max_steps = steps};
    const struct learner_type *ppo = learner_find("ppo", &err);
    cr_assert_eq(learner_complete_plan(ppo, &plan, &err), 0);
    struct learner *learner = ppo->create(&plan, &err);
    while (!learner_is_finished(learner, steps))
        cr_assert_eq(learner->ops->advance(learner, &err), 0);
    return learner;
}

static double mean_return(const struct policy *policy, const char *env)
{
    struct evaluation_plan plan = {.episodes = 16, .seed = 2, .max_episode_steps = 500};
    struct evaluation result;
    return evaluate_policy(policy, env_find(env), &plan, &result, &err) < 0 ? NAN : result.mean;
}

static double return_after(const char *env, uint64_t steps)
{
    struct learner *learner = train(env, 1, steps);
    double mean = mean_return(learner->policy, env);
    learner->ops->destroy(learner);
    return mean;
}

Test(learner, ppo_learns_discrete_actions)
{
    cr_assert_lt(return_after("CartPole-v1", 16), 100);
    cr_assert_gt(return_after("CartPole-v1", 12000), 250);
}

Test(learner, ppo_learns_continuous_actions)
{
    cr_assert_lt(return_after("Pendulum-v1", 16), -1000);
    cr_assert_gt(return_after("Pendulum-v1", 50000), -600);
}

Test(learner, the_seed_alone_decides_the_policy)
{
    struct learner *runs[] = {train("Acrobot-v1", 5, 1100), train("Acrobot-v1", 5, 1100),
                              train("Acrobot-v1", 6, 1100)};
    const void *first = runs[0]->policy->network.parameters;
    size_t size_bytes = runs[0]->policy->network.parameter_count * sizeof(float);
    cr_assert_arr_eq(first, runs[1]->policy->network.parameters, size_bytes);
    cr_assert_arr_neq(first, runs[2]->policy->network.parameters, size_bytes);
    for (int i = 0; i < 3; i++)
        runs[i]->ops->destroy(runs[i]);
}

Test(learner, solved_means_the_last_hundred_episodes)
{
    struct score score = {0};
    cr_assert(isnan(score_mean(&score)));
    for (int i = 0; i < 99; i++)
        score_add_episode(&score, 10);
    cr_assert(score_mean(&score) == 10 && !score_reaches(&score, 10));
    score_add_episode(&score, 10);
    cr_assert(score_reaches(&score, 10) && !score_reaches(&score, NAN));
    for (int i = 0; i < 50; i++)
        score_add_episode(&score, 20);
    cr_assert_eq(score_mean(&score), 15);
}

Test(learner, evaluation_scores_whole_episodes_of_a_task_that_fits)
{
    const struct env_type *cartpole = env_find("CartPole-v1");
    struct policy *policy =
        policy_create(&cartpole->spec, &(struct network_shape){1, {4, 2}, NETWORK_RELU});
    double mean = mean_return(policy, "CartPole-v1");
    cr_assert(mean >= 8 && mean <= 11, "always pushing left lasts %g steps", mean);

    /* Pushing towards where the pole is falling balances it. */
    memcpy(policy->network.parameters + 5, (float[]){0.2F, 0.5F, 1, 2}, 4 * sizeof(float));
    cr_assert_eq(mean_return(policy, "CartPole-v1"), 500);

    cr_assert(isnan(mean_return(policy, "Pendulum-v1")));
    cr_assert_eq(err.code, EINVAL);
    policy_destroy(policy);
}

static void assert_defaults(const char *algorithm, const char *env, const char *released)
{
    struct hypers defaults = {0};
    learner_find(algorithm, &err)->set_defaults(&env_find(env)->spec, &defaults);
    struct tg_buffer text = {0};
    for (enum hyper id = 0; id <= HYPER_REWARD_PREDICTION; id++)
        if (defaults.set[id])
            tg_buffer_printf(&text, " %s=%g", hyper_table[id].name, defaults.values[id]);
    cr_expect_str_eq(text.data + 1, released, "%s on %s has%s", algorithm, env, text.data);
    tg_buffer_fini(&text);
}

/* A checkpoint names only the options that were stated, so another default would change a run as
 * it resumes. To change one, give checkpoints a new version, and older ones the old value. */
Test(learner, the_defaults_are_those_that_released_checkpoints_assume)
{
    assert_defaults("ppo", "CartPole-v1",
                    "envs=16 rollout=64 epochs=4 minibatch=256 width=64 depth=2 lr=0.002 "
                    "gamma=0.99 lambda=0.98 clip=0.2 entropy=0 max-norm=0.5 weights=0 "
                    "value-replay=0 reward-prediction=0");
    assert_defaults("fixar", "Pendulum-v1",
                    "envs=16 rollout=64 epochs=4 minibatch=256 width=64 depth=2 lr=0.002 "
                    "gamma=0.95 lambda=0.98 clip=0.2 max-norm=0.5 narrow-after=16384");
    assert_defaults("hdql", "Acrobot-v1",
                    "lr=0.1 gamma=0.99 dimensions=512 sigma=1.22474 replays=8 explore=5000 "
                    "target-every=100 trial-every=2000 integer=-1");
    assert_defaults("hdpg", "CartPole-v1",
                    "rollout=1024 epochs=4 lr=0.05 gamma=0.95 lambda=0.8 clip=0.2 dimensions=512 "
                    "sigma=2 trial-every=2000");
    assert_defaults("hdpg", "Pendulum-v1",
                    "rollout=1024 epochs=4 lr=0.015 gamma=0.95 lambda=0.8 clip=0.2 dimensions=512 "
                    "sigma=2.3094 trial-every=2000");
}
