#include "agents/rl/distributed/synchronous_ppo.h"

#include "agents/rl/distributed/collective.h"
#include "agents/rl/distributed/scheme.h"
#include "agents/rl/distributed/score_news.h"
#include "agents/rl/ppo.h"

static int add_up(struct team *team, double *values, size_t count, struct tg_error *err)
{
    return collective_reduce(team, values, count, sizeof *values, collective_add_doubles, err);
}

int ppo_differentiate_together(struct team *team, struct ppo_model *model,
                               const struct minibatch *own, struct tg_error *err)
{
    struct advantage_sums sums = ppo_sum_advantages(own);
    double terms[] = {sums.count, sums.total, sums.squares};
    if (add_up(team, terms, TG_COUNT(terms), err) < 0)
        return -1;

    struct minibatch part = *own;
    part.whole = &(struct advantage_sums){terms[0], terms[1], terms[2]};
    ppo_model_differentiate(model, &part);
    return collective_average(team, model->gradient, model->gradient_count, err);
}

static int learn(struct ppo *ppo, struct tg_error *err)
{
    struct ppo_model *model = ppo->model;
    struct rollout *rollout = &ppo->rollout;
    size_t size = model->settings.minibatch_size;
    ppo_model_assess(model, rollout);
    for (size_t epoch = 0; epoch < model->settings.epochs; epoch++) {
        rollout_shuffle(rollout, &ppo->rng);
        for (size_t first = 0; first < rollout->count; first += size) {
            struct minibatch batch = minibatch_at(rollout, first, size);
            if (ppo_differentiate_together(ppo->team, model, &batch, err) < 0)
                return -1;
            ppo_model_apply(model);
        }
    }
    return 0;
}

/* A member has no rollout at first, or after resuming in environments that could not be saved. */
static int advance(struct learner *learner, struct tg_error *err)
{
    struct ppo *ppo = ppo_of(learner);
    double empty_handed = ppo->rollout.count == 0;
    if (add_up(ppo->team, &empty_handed, 1, err) < 0 || (empty_handed == 0 && learn(ppo, err) < 0))
        return -1;

    ppo->rollout.count = 0;
    if (rollout_collect(&ppo->rollout, ppo->actor, ppo->model->settings.rollout_steps, &ppo->rng,
                        err) < 0)
        return -1;
    return score_news_pool(ppo->team, &ppo->actor->score, err);
}

static const struct learner_ops ops = {advance, ppo_checkpoint, ppo_destroy};

static int copy_rank_0(struct team *team, struct ppo_model *model, struct tg_error *err)
{
    struct policy *policy = model->policy;
    if (collective_broadcast(team, policy->scales, policy->spec.observation_size * sizeof(float),
                             err) < 0 ||
        collective_broadcast(team, policy->network.parameters,
                             policy->network.parameter_count * sizeof(float), err) < 0)
        return -1;
    return collective_broadcast(team, model->critic.parameters,
                                model->critic.parameter_count * sizeof(float), err);
}

struct learner *synchronous_ppo_create(const struct learner_plan *plan, struct tg_error *err)
{
    const struct team_place *place = team_place(plan->team);
    struct ppo_settings settings = scheme_settings(plan, place->size, 1);
    struct ppo *ppo = ppo_create(plan->env, &settings, plan->seed ^ tg_mix64(place->rank), err);
    if (!ppo)
        return NULL;
    if (copy_rank_0(plan->team, ppo->model, err) < 0) {
        ppo_destroy(&ppo->learner);
        return NULL;
    }
    ppo->team = plan->team;
    ppo->learner.ops = &ops;
    ppo->learner.steps_per_advance = (uint64_t)place->size * ppo->rollout.capacity;
    return &ppo->learner;
}
