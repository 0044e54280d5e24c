#include "agents/rl/distributed/synchronous_ppo.h"

#include "agents/rl/distributed/collective.h"
#include "agents/rl/distributed/scheme.h"
#include "agents/rl/distributed/score_news.h"
#include "common/macros.h"

struct member {
    struct learner learner;
    struct team *team;
    struct tg_rng rng;
    struct ppo_model *model;
    struct actor *actor; /* Rank 0's score is the whole team's. */
    struct rollout rollout;
};

static struct member *member_of(struct learner *learner)
{
    return TG_CONTAINER(learner, struct member, learner);
}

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

static int learn(struct member *member, struct tg_error *err)
{
    struct ppo_model *model = member->model;
    struct rollout *rollout = &member->rollout;
    size_t size = model->settings.minibatch_size;
    ppo_model_assess(model, rollout);
    for (size_t epoch = 0; epoch < model->settings.epochs; epoch++) {
        rollout_shuffle(rollout, &member->rng);
        for (size_t first = 0; first < rollout->count; first += size) {
            struct minibatch batch = {.rollout = rollout,
                                      .indices = rollout->order + first,
                                      .count = TG_MIN(size, rollout->count - first)};
            if (ppo_differentiate_together(member->team, model, &batch, err) < 0)
                return -1;
            ppo_model_apply(model);
        }
    }
    return 0;
}

/* A member has no rollout at first, or after resuming in environments that could not be saved. */
static int advance(struct learner *learner, struct tg_error *err)
{
    struct member *member = member_of(learner);
    double empty_handed = member->rollout.count == 0;
    if (add_up(member->team, &empty_handed, 1, err) < 0 ||
        (empty_handed == 0 && learn(member, err) < 0))
        return -1;

    member->rollout.count = 0;
    if (rollout_collect(&member->rollout, member->actor, member->model->settings.rollout_steps,
                        &member->rng, err) < 0)
        return -1;
    return score_news_pool(member->team, &member->actor->score, err);
}

static void checkpoint_member(struct learner *learner, struct checkpoint *checkpoint)
{
    struct member *member = member_of(learner);
    CHECKPOINT_VALUE(checkpoint, "ppo", "random", &member->rng.state);
    ppo_model_checkpoint(member->model, checkpoint);
    if (actor_checkpoint(member->actor, checkpoint))
        rollout_checkpoint(&member->rollout, &learner->policy->spec, checkpoint);
}

static void destroy(struct learner *learner)
{
    struct member *member = member_of(learner);
    rollout_fini(&member->rollout);
    actor_destroy(member->actor);
    ppo_model_destroy(member->model);
    free(member);
}

static int copy_rank_0(struct team *team, struct ppo_model *model, struct tg_error *err)
{
    struct policy *policy = model->policy;
    if (collective_broadcast(team, (float *)policy->spec.observation_scales,
                             policy->spec.observation_size * sizeof(float), err) < 0 ||
        collective_broadcast(team, policy->network.parameters,
                             policy->network.parameter_count * sizeof(float), err) < 0)
        return -1;
    return collective_broadcast(team, model->critic.parameters,
                                model->critic.parameter_count * sizeof(float), err);
}

static struct learner *create(const struct learner_plan *plan, struct tg_error *err)
{
    const struct team_place *place = team_place(plan->team);
    const struct env_spec *spec = &plan->env->spec;
    struct ppo_settings settings = scheme_settings(plan, place->size, 1);

    struct member *member = TG_NEW(struct member);
    member->team = plan->team;
    member->rng = tg_rng_seeded(plan->seed ^ tg_mix64(place->rank));
    member->model = ppo_model_create(spec, &settings, &member->rng);
    rollout_init(&member->rollout, spec, settings.env_count, settings.rollout_steps);

    uint64_t env_seed = tg_rng_next(&member->rng);
    struct policy *policy = member->model->policy;
    member->actor = actor_create(policy, plan->env, settings.env_count, env_seed, err);
    if (!member->actor || copy_rank_0(member->team, member->model, err) < 0) {
        destroy(&member->learner);
        return NULL;
    }
    member->learner = (struct learner){
        .type = &synchronous_ppo_learner,
        .policy = policy,
        .score = &member->actor->score,
        .steps_per_advance = (uint64_t)place->size * member->rollout.capacity,
    };
    return &member->learner;
}

const struct learner_type synchronous_ppo_learner = {
    .name = "ppo",
    .set_defaults = ppo_set_defaults,
    .create = create,
    .advance = advance,
    .checkpoint = checkpoint_member,
    .destroy = destroy,
};
