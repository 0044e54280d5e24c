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

static void checkpoint_ppo(struct learner *learner, struct checkpoint *checkpoint)
{
    struct ppo *ppo = ppo_of(learner);
    CHECKPOINT_VALUE(checkpoint, "ppo", "random", &ppo->rng.state);
    ppo_model_checkpoint(ppo->model, checkpoint);
    if (actor_checkpoint(ppo->actor, checkpoint))
        rollout_checkpoint(&ppo->rollout, &learner->policy->spec, checkpoint);
}

static void destroy(struct learner *learner)
{
    struct ppo *ppo = ppo_of(learner);
    rollout_fini(&ppo->rollout);
    actor_destroy(ppo->actor);
    ppo_model_destroy(ppo->model);
    free(ppo);
}

static struct learner *create(const struct learner_plan *plan, struct tg_error *err)
{
    const struct env_spec *spec = &plan->env->spec;
    struct ppo_settings settings = ppo_settings_from(&plan->hypers);
    settings.env_count = TG_MIN(settings.env_count, plan->max_steps);
    settings.minibatch_size =
        TG_MIN(settings.minibatch_size, settings.env_count * settings.rollout_steps);

    struct ppo *ppo = TG_NEW(struct ppo);
    ppo->rng = tg_rng_seeded(plan->seed);
    ppo->model = ppo_model_create(spec, &settings, &ppo->rng);
    rollout_init(&ppo->rollout, spec, settings.env_count, settings.rollout_steps);

    uint64_t env_seed = tg_rng_next(&ppo->rng);
    ppo->actor = actor_create(ppo->model->policy, plan->env, settings.env_count, env_seed, err);
    if (!ppo->actor) {
        destroy(&ppo->learner);
        return NULL;
    }
    ppo->learner = (struct learner){
        .type = &ppo_learner,
        .policy = ppo->model->policy,
        .score = &ppo->actor->score,
        .steps_per_advance = settings.env_count,
    };
    return &ppo->learner;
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
    .advance = advance,
    .checkpoint = checkpoint_ppo,
    .destroy = destroy,
    .devices = {&ppo_on_gpu},
    .synchronous = &synchronous_ppo_learner,
};
