/* One actor fills a rollout, and one model learns from it, in turns. */
#include "agents/rl/ppo.h"

#include "agents/rl/cuda/gpu_ppo.h"
#include "agents/rl/distributed/synchronous_ppo.h"

/* Learning comes before acting, so the final policy is one that the score has seen at work. */
static int advance(struct learner *learner, struct tg_error *err)
{
    struct ppo *ppo = ppo_of(learner);
    if (ppo->rollout.count == ppo->rollout.capacity) {
        ppo_model_learn(ppo->model, &ppo->rollout, &ppo->rng);
        ppo->rollout.count = 0;
    }
    return rollout_collect(&ppo->rollout, ppo->actor, 1, &ppo->rng, err);
}

void ppo_checkpoint(struct learner *learner, struct checkpoint *checkpoint)
{
    struct ppo *ppo = ppo_of(learner);
    CHECKPOINT_VALUE(checkpoint, "ppo", "random", &ppo->rng.state);
    ppo_model_checkpoint(ppo->model, checkpoint);
    if (actor_checkpoint(ppo->actor, checkpoint))
        rollout_checkpoint(&ppo->rollout, &learner->policy->spec, checkpoint);
}

void ppo_destroy(struct learner *learner)
{
    struct ppo *ppo = ppo_of(learner);
    rollout_fini(&ppo->rollout);
    actor_destroy(ppo->actor);
    ppo_model_destroy(ppo->model);
    free(ppo);
}

static const struct learner_ops ops = {advance, ppo_checkpoint, ppo_destroy};

struct ppo *ppo_create(const struct env_type *env, const struct ppo_settings *settings,
                       uint64_t seed, struct tg_error *err)
{
    struct ppo *ppo = TG_NEW(struct ppo);
    ppo->rng = tg_rng_seeded(seed);
    ppo->model = ppo_model_create(&env->spec, settings, &ppo->rng);
    rollout_init(&ppo->rollout, &env->spec, settings->env_count, settings->rollout_steps);

    uint64_t env_seed = tg_rng_next(&ppo->rng);
    ppo->actor = actor_create(ppo->model->policy, env, settings->env_count, env_seed, err);
    if (!ppo->actor) {
        ppo_destroy(&ppo->learner);
        return NULL;
    }
    ppo->learner = (struct learner){
        .ops = &ops,
        .policy = ppo->model->policy,
        .score = &ppo->actor->score,
        .steps_per_advance = settings->env_count,
    };
    return ppo;
}

static struct learner *create(const struct learner_plan *plan, struct tg_error *err)
{
    struct ppo_settings settings = ppo_settings_from(&plan->hypers);
    settings.env_count = TG_MIN(settings.env_count, plan->max_steps);
    settings.minibatch_size =
        TG_MIN(settings.minibatch_size, settings.env_count * settings.rollout_steps);
    struct ppo *ppo = ppo_create(plan->env, &settings, plan->seed, err);
    return ppo ? &ppo->learner : NULL;
}

static int check(const struct learner_plan *plan, struct tg_error *err)
{
    struct ppo_settings settings = ppo_settings_from(&plan->hypers);
    return weights_check(settings.weights, settings.hidden_layers, err);
}

const struct learner_type ppo_learner = {
    .name = "ppo",
    .set_defaults = ppo_set_defaults,
    .check = check,
    .create = create,
    .create_synchronous = synchronous_ppo_create,
    .device = &ppo_on_gpu,
};
