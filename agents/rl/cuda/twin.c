#include "agents/rl/cuda/twin.h"

#include <errno.h>

#include "agents/rl/cuda/resident.h"
#include "agents/rl/envs/classic.h"
#include "agents/rl/envs/tag.h"

/* Of an array's largest magnitude. The two sum in different orders, and only the GPU fuses. */
static const double tolerance = 2e-4;

struct twins {
    struct ppo *cpu;
    struct ppo *gpu; /* the resident's host */
    struct resident *resident;
    struct tg_error difference; /* the first; its code is 0 while there is none */
};

static void expect_near(struct twins *twins, const char *what, size_t index, double found,
                        double wanted, double margin)
{
    if (twins->difference.code == 0 && !(fabs(found - wanted) <= margin))
        tg_error_set(&twins->difference, ENODEV, "%s %zu is %.9g, and on the CPU %.9g", what, index,
                     found, wanted);
}

static void expect_floats(struct twins *twins, const char *what, const float *found,
                          const float *wanted, size_t count)
{
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(wanted[i]));
    for (size_t i = 0; i < count; i++)
        expect_near(twins, what, i, found[i], wanted[i], tolerance * largest);
}

static void expect_close(struct twins *twins, const char *what, size_t index, double found,
                         double wanted)
{
    expect_near(twins, what, index, found, wanted, tolerance * fmax(fabs(wanted), 1));
}

static int verdict(const struct twins *twins, struct tg_error *err)
{
    if (twins->difference.code == 0)
        return 0;
    *err = twins->difference;
    return -1;
}

/* A new policy has no biases and prefers nothing, which would hide mistakes. */
static void unsettle(struct network *network, struct tg_rng *rng)
{
    for (size_t i = 0; i < network->parameter_count; i++)
        network->parameters[i] += (float)tg_rng_uniform(rng, -0.1, 0.1);
}

static struct ppo *start(const struct learner_plan *plan, unsigned head_start, struct tg_error *err)
{
    struct learner *learner = ppo_learner.create(plan, err);
    if (!learner)
        return NULL;
    struct ppo *ppo = ppo_of(learner);
    unsettle(&ppo->model->policy->network, &ppo->rng);
    unsettle(&ppo->model->critic, &ppo->rng);
    for (unsigned step = 0; step < head_start; step++)
        actor_step(ppo->actor, &ppo->rng, err); /* The built-in tasks cannot fail. */
    return ppo;
}

/* Takes a step on the CPU, but starts a classic task's new episodes as the GPU does. */
static void step_as_gpu(struct ppo *ppo, struct tg_error *err)
{
    struct actor *actor = ppo->actor;
    struct env *env = actor->env;
    if (env->type->ops != &classic_ops) {
        rollout_collect(&ppo->rollout, actor, 1, &ppo->rng, err);
        return;
    }
    struct classic_batch *batch = TG_CONTAINER(env, struct classic_batch, env);
    struct tg_rng batch_rng = batch->rng;
    uint64_t steps_before = actor->score.steps;
    rollout_collect(&ppo->rollout, actor, 1, &ppo->rng, err);
    for (size_t i = 0; i < env->count; i++) {
        batch->rng = train_restart_rng(batch_rng, steps_before + i);
        if (batch->episodes[i].steps == 0)
            classic_restart(batch, i, actor->results.next);
    }
    batch->rng = batch_rng;
}

static void compare_rollouts(struct twins *twins)
{
    const struct rollout *gpu = &twins->gpu->rollout;
    const struct rollout *cpu = &twins->cpu->rollout;
    size_t input_count = cpu->count * twins->resident->run.observation_size;
    expect_floats(twins, "input", gpu->inputs, cpu->inputs, input_count);
    expect_floats(twins, "action", gpu->draws, cpu->draws, cpu->count);
    expect_floats(twins, "reached input", gpu->reached_inputs, cpu->reached_inputs, input_count);
    for (size_t i = 0; i < cpu->count; i++) {
        struct transition found = gpu->transitions[i];
        struct transition wanted = cpu->transitions[i];
        expect_close(twins, "log-probability", i, found.log_probability, wanted.log_probability);
        expect_close(twins, "reward", i, found.reward, wanted.reward);
        expect_close(twins, "termination", i, found.terminated, wanted.terminated);
        expect_close(twins, "truncation", i, found.truncated, wanted.truncated);
    }
}

static void compare_actors(struct twins *twins)
{
    const struct actor *gpu = twins->gpu->actor;
    const struct actor *cpu = twins->cpu->actor;
    expect_floats(twins, "last observation", gpu->results.next, cpu->results.next,
                  cpu->env->count * twins->resident->run.observation_size);
    for (size_t i = 0; i < cpu->env->count; i++)
        expect_close(twins, "return so far", i, gpu->returns[i], cpu->returns[i]);
    expect_near(twins, "count of episodes", 0, (double)gpu->score.episodes,
                (double)cpu->score.episodes, 0);
    for (size_t i = 0; i < SCORE_WINDOW; i++)
        expect_close(twins, "episode's return", i, gpu->score.latest[i], cpu->score.latest[i]);
}

/* In two launches, the second of which needs all that the first left. */
static int compare_play(struct twins *twins, size_t steps, struct tg_error *err)
{
    struct resident *resident = twins->resident;
    if (resident_upload(resident, err) < 0 || resident_collect(resident, 1, err) < 0 ||
        resident_collect(resident, steps - 1, err) < 0 || resident_download(resident, err) < 0)
        return -1;
    for (size_t step = 0; step < steps; step++)
        step_as_gpu(twins->cpu, err);
    compare_rollouts(twins);
    compare_actors(twins);
    return verdict(twins, err);
}

static int compare_assessments(struct twins *twins, struct tg_error *err)
{
    struct resident *resident = twins->resident;
    struct rollout *gpu = &twins->gpu->rollout;
    struct rollout *cpu = &twins->cpu->rollout;
    size_t size = cpu->count * sizeof(float);
    resident_assess(resident);
    queue_download(&resident->queue, gpu->values, resident->run.values, size);
    queue_download(&resident->queue, gpu->advantages, resident->run.advantages, size);
    if (queue_wait(&resident->queue, err) < 0)
        return -1;
    ppo_model_assess(twins->cpu->model, cpu);
    expect_floats(twins, "value", gpu->values, cpu->values, cpu->count);
    expect_floats(twins, "advantage", gpu->advantages, cpu->advantages, cpu->count);
    return verdict(twins, err);
}

static int check_order(const struct rollout *rollout, struct tg_error *err)
{
    bool *is_taken = tg_calloc(rollout->count, sizeof *is_taken);
    size_t i = 0;
    for (; i < rollout->count && rollout->order[i] < rollout->count; i++) {
        if (is_taken[rollout->order[i]])
            break;
        is_taken[rollout->order[i]] = true;
    }
    free(is_taken);
    return i == rollout->count ? 0 : tg_fail(err, ENODEV, "a shuffle has lost samples");
}

/* The GPU's gradient is that of the last minibatch, before clipping. */
static void learn_epoch_on_cpu(struct twins *twins)
{
    struct ppo_model *model = twins->cpu->model;
    const struct ppo_model *gpu = twins->gpu->model;
    const struct rollout *rollout = &twins->cpu->rollout;
    for (size_t first = 0; first < rollout->count; first += model->settings.minibatch_size) {
        struct minibatch batch = minibatch_at(rollout, first, model->settings.minibatch_size);
        ppo_model_differentiate(model, &batch);
        if (first + batch.count == rollout->count) {
            expect_floats(twins, "policy's gradient", gpu->policy_descent.gradient,
                          model->policy_descent.gradient, model->policy->network.parameter_count);
            expect_floats(twins, "critic's gradient", gpu->critic_descent.gradient,
                          model->critic_descent.gradient, model->critic.parameter_count);
        }
        ppo_model_apply(model);
    }
}

static void compare_descents(struct twins *twins, const struct descent *gpu,
                             const struct descent *cpu)
{
    size_t count = cpu->network->parameter_count;
    expect_floats(twins, "mean gradient", gpu->adam.mean, cpu->adam.mean, count);
    expect_floats(twins, "mean square", gpu->adam.mean_square, cpu->adam.mean_square, count);
    expect_floats(twins, "parameter", gpu->network->parameters, cpu->network->parameters, count);
}

/* The CPU takes the samples in the GPU's order. */
static int compare_epochs(struct twins *twins, struct tg_error *err)
{
    struct resident *resident = twins->resident;
    struct rollout *rollout = &twins->cpu->rollout;
    struct ppo_model *gpu = twins->gpu->model;
    struct ppo_model *cpu = twins->cpu->model;
    resident_learn_epoch(resident);
    queue_download(&resident->queue, rollout->order, resident->run.order,
                   rollout->count * sizeof *rollout->order);
    if (resident_fetch(resident, resident->run.gradient, gpu->policy_descent.gradient,
                       gpu->critic_descent.gradient, err) < 0 ||
        resident_download(resident, err) < 0 || check_order(rollout, err) < 0)
        return -1;
    learn_epoch_on_cpu(twins);
    compare_descents(twins, &gpu->policy_descent, &cpu->policy_descent);
    compare_descents(twins, &gpu->critic_descent, &cpu->critic_descent);
    return verdict(twins, err);
}

static int compare(struct twins *twins, const struct twin_trial *trial, struct tg_error *err)
{
    if (compare_play(twins, trial->rollout, err) < 0 || compare_assessments(twins, err) < 0)
        return -1;
    for (unsigned epoch = 0; epoch < trial->epochs; epoch++)
        if (compare_epochs(twins, err) < 0)
            return -1;
    return 0;
}

/* The limits are tight, so that they bind within a few steps. */
static struct learner_plan plan_of(const struct twin_trial *trial, uint64_t seed)
{
    struct learner_plan plan = {.env = trial->env, .seed = seed, .max_steps = UINT32_MAX};
    ppo_learner.set_defaults(&trial->env->spec, &plan.hypers);
    hypers_set(&plan.hypers, HYPER_ENVS, trial->envs);
    hypers_set(&plan.hypers, HYPER_ROLLOUT, trial->rollout);
    hypers_set(&plan.hypers, HYPER_MINIBATCH, trial->minibatch);
    hypers_set(&plan.hypers, HYPER_WIDTH, trial->width);
    hypers_set(&plan.hypers, HYPER_DEPTH, trial->depth);
    hypers_set(&plan.hypers, HYPER_CLIP, 0.02);
    hypers_set(&plan.hypers, HYPER_MAX_NORM, 0.3);
    hypers_set(&plan.hypers, HYPER_ENTROPY, 0.05);
    return plan;
}

int twin_compare(const struct twin_trial *trial, uint64_t seed, struct tg_error *err)
{
    struct learner_plan plan = plan_of(trial, seed);
    struct twins twins = {.cpu = start(&plan, trial->head_start, err)};
    twins.gpu = twins.cpu ? start(&plan, trial->head_start, err) : NULL;
    twins.resident = twins.gpu ? resident_create(twins.gpu, &plan, err) : NULL;
    int status = twins.resident ? compare(&twins, trial, err) : -1;
    resident_destroy(twins.resident);
    if (twins.gpu)
        ppo_destroy(&twins.gpu->learner);
    if (twins.cpu)
        ppo_destroy(&twins.cpu->learner);
    return status < 0 ? tg_fail_within(err, "training on %s", trial->env->spec.name) : 0;
}

/* The context stays open throughout, since making one is slow. */
int twin_self_test(struct tg_error *err)
{
    /* In the last, blocks have several tiles each, and more episodes end than the score keeps. */
    static const struct twin_trial trials[] = {
        {&classic_cartpole.type, 37, 4, 80, 2, 64, 2, 15},
        {&classic_acrobot.type, 5, 6, 20, 1, 70, 1, 497},
        {&classic_mountain_car.type, 3, 6, 18, 1, 9, 3, 197},
        {&classic_pendulum.type, 9, 6, 40, 2, 16, 2, 197},
        {&tag_env, 40, 5, 128, 1, 12, 2, 97},
        {&classic_cartpole.type, 1400, 6, 8400, 1, 4, 1, 12},
    };
    struct cuda cuda;
    int status = cuda_open(&cuda, err);
    for (size_t i = 0; status == 0 && i < TG_COUNT(trials); i++)
        status = twin_compare(&trials[i], i, err);
    cuda_close(&cuda);
    return status;
}
