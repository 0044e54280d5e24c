#include "agents/rl/distributed/follower.h"

#include "agents/rl/distributed/errand.h"
#include "agents/rl/distributed/predictor.h"
#include "agents/rl/distributed/score_news.h"
#include "common/clock.h"
#include "common/macros.h"

struct follower {
    const struct scheme *scheme;
    struct team *team;
    struct tg_rng rng;
    struct ppo_model *model;
    struct int8_network *rounded; /* NULL unless the scheme says so */
    struct actor *actor;
    struct rollout rollout;
    struct tg_buffer delivery;
};

static int predict_in_int8(void *context, const float *inputs, size_t count, float *outputs,
                           struct tg_error *err TG_UNUSED)
{
    struct follower *follower = context;
    int8_network_forward(follower->rounded, inputs, count, outputs);
    return 0;
}

static int ask_the_leader(void *context, const float *inputs, size_t count, float *outputs,
                          struct tg_error *err)
{
    struct follower *follower = context;
    const struct network_shape *shape = &follower->model->policy->network.shape;
    return predictor_ask(follower->team, shape, inputs, count, outputs, err);
}

static int get_ready(struct follower *follower, const struct env_type *env, struct tg_error *err)
{
    struct policy *policy = follower->model->policy;
    size_t env_count = follower->rollout.env_count;
    struct wire briefing;
    if (team_receive(follower->team, 0, MESSAGE_BRIEFING, &briefing, err) < 0)
        return -1;
    follower->rng = tg_rng_seeded(errand_get_briefing(&briefing, policy));
    if (team_check_spent(&briefing, 0, err) < 0)
        return -1;

    struct actor *actor = actor_create(policy, env, env_count, tg_rng_next(&follower->rng), err);
    if (!actor)
        return -1;
    follower->actor = actor;
    actor->predict_context = follower;
    if (follower->scheme->is_int8) {
        follower->rounded = int8_network_create(&policy->network.shape, env_count);
        actor->predict = predict_in_int8;
    } else if (follower->scheme->predictor_batch > 0) {
        actor->predict = ask_the_leader;
    }
    return 0;
}

static int act(struct follower *follower, struct wire order, struct tg_error *err)
{
    errand_get_order(&order, follower->scheme, follower->model, follower->rounded);
    if (team_check_spent(&order, 0, err) < 0)
        return -1;
    follower->rollout.count = 0;
    while (follower->rollout.count < follower->rollout.capacity) {
        if (place_check_staying(team_place(follower->team), err) < 0 ||
            rollout_collect(&follower->rollout, follower->actor, 1, &follower->rng, err) < 0)
            return -1;
    }
    return 0;
}

static int run_errand(struct follower *follower, struct tg_error *err)
{
    struct wire order;
    double began_cpu_s = tg_cpu_s();
    if (team_receive(follower->team, 0, MESSAGE_ORDER, &order, err) < 0 ||
        act(follower, order, err) < 0)
        return -1;

    struct tg_buffer *delivery = &follower->delivery;
    tg_buffer_truncate(delivery, 0);
    wire_put_real(delivery, tg_cpu_s() - began_cpu_s);
    score_news_put(delivery, &follower->actor->score);
    if (follower->scheme->kind == SCHEME_ACTORS) {
        errand_put_rollout(delivery, &follower->rollout, &follower->model->policy->spec);
    } else {
        ppo_model_learn(follower->model, &follower->rollout, &follower->rng);
        errand_put_change(delivery, follower->model, order);
    }
    team_send(follower->team, 0, MESSAGE_DELIVERY, delivery->data, delivery->size);
    return 0;
}

int follower_run(const struct learner_plan *plan, const struct scheme *scheme, struct team *team,
                 struct tg_error *err)
{
    const struct env_spec *spec = &plan->env->spec;
    struct ppo_settings settings = scheme_settings(plan, 1, 1);
    struct follower follower = {.scheme = scheme, .team = team};
    follower.model = ppo_model_create(spec, &settings, NULL);
    rollout_init(&follower.rollout, spec, settings.env_count, settings.rollout_steps);

    int status = get_ready(&follower, plan->env, err);
    while (status == 0)
        status = run_errand(&follower, err);

    tg_buffer_fini(&follower.delivery);
    rollout_fini(&follower.rollout);
    actor_destroy(follower.actor);
    int8_network_destroy(follower.rounded);
    ppo_model_destroy(follower.model);
    return -1;
}
