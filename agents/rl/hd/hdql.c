/* Hyperdimensional Q-learning: after each step of one environment, a few transitions drawn from
 * the whole run move the model. Several learners each do that, and merge their models in rounds. */
#include <errno.h>

#include "agents/rl/actor.h"
#include "agents/rl/distributed/collective.h"
#include "agents/rl/distributed/score_news.h"
#include "agents/rl/hd/champion.h"
#include "agents/rl/hd/learners.h"
#include "agents/rl/hd/q_model.h"
#include "common/macros.h"

static const double least_exploration = 0.02;

/* Without --integer, the CPU computes in floats and a board in integers. */
static const double as_the_device_has_it = -1;

struct hdql {
    struct learner learner;
    struct tg_rng rng;
    struct hd_encoder encoder;
    struct champion champion;
    struct replay replay;
    struct actor *actor;
    struct q_model *model;
    struct team *team; /* NULL if it learns alone */

    uint64_t exploring_steps;
    uint64_t target_every;
    size_t replay_count;
    struct experience *drawn;
    float *reached; /* scaled */

    /* Copies of the model's M and T. */
    size_t readout_count; /* of elements, in each */
    float *current;
    float *target;
};

static struct hdql *hdql_of(struct learner *learner)
{
    return TG_CONTAINER(learner, struct hdql, learner);
}

static void set_defaults(const struct env_spec *spec, struct hypers *hypers)
{
    hd_encoder_set_defaults(spec, hypers);
    hypers_set(hypers, HYPER_LR, 0.1);
    hypers_set(hypers, HYPER_GAMMA, 0.99);
    hypers_set(hypers, HYPER_REPLAYS, 8);
    hypers_set(hypers, HYPER_EXPLORE, 5000);
    hypers_set(hypers, HYPER_TARGET_EVERY, 100);
    hypers_set(hypers, HYPER_TRIAL_EVERY, 2000);
    hypers_set(hypers, HYPER_INTEGER, as_the_device_has_it);
}

static int choose_action(struct hdql *hdql, size_t *action, struct tg_error *err)
{
    const struct actor *actor = hdql->actor;
    double progress = (double)hdql->replay.added / (double)hdql->exploring_steps;
    if (tg_rng_uniform(&hdql->rng, 0, 1) >= fmax(least_exploration, 1 - progress))
        return hdql->model->ops->choose(hdql->model, actor->inputs, action, err);
    *action = tg_rng_below(&hdql->rng, (uint32_t)actor->policy->spec.actions.size);
    return 0;
}

static int act(struct hdql *hdql, struct tg_error *err)
{
    struct actor *actor = hdql->actor;
    struct experience step = {.before = actor->inputs, .after = hdql->reached};
    policy_inputs(actor->policy, actor->results.next, 1, actor->inputs);
    if (choose_action(hdql, &step.action, err) < 0)
        return -1;
    *actor->actions = (float)step.action;
    if (actor_apply(actor, err) < 0)
        return -1;

    policy_inputs(actor->policy, actor->results.reached, 1, hdql->reached);
    step.reward = *actor->results.rewards;
    step.terminated = *actor->results.terminated;
    replay_add(&hdql->replay, &step);
    return 0;
}

static int learn(struct hdql *hdql, struct tg_error *err)
{
    struct q_model *model = hdql->model;
    for (size_t i = 0; i < hdql->replay_count; i++)
        hdql->drawn[i] = replay_draw(&hdql->replay, &hdql->rng);
    return model->ops->learn(model, hdql->drawn, hdql->replay_count, err);
}

static int read_model(struct hdql *hdql, struct tg_error *err)
{
    return hdql->model->ops->read(hdql->model, hdql->current, hdql->target, err);
}

static int hold_trial_if_due(struct hdql *hdql, struct tg_error *err)
{
    struct learner *learner = &hdql->learner;
    if (!champion_trial_is_due(&hdql->champion, learner->steps_per_advance, learner_goal(learner)))
        return 0;
    if (read_model(hdql, err) < 0)
        return -1;
    learner->cycles_per_update = hdql->model->cycles_per_update;
    return champion_challenge(&hdql->champion, hdql->current, learner_goal(learner), err);
}

static int advance(struct learner *learner, struct tg_error *err)
{
    struct hdql *hdql = hdql_of(learner);
    if (act(hdql, err) < 0 || learn(hdql, err) < 0)
        return -1;
    if (hdql->actor->score.steps % hdql->target_every == 0 &&
        hdql->model->ops->refresh(hdql->model, err) < 0)
        return -1;
    return hold_trial_if_due(hdql, err);
}

/* Every member began the round at T, so the mean of their models is T plus the mean of what each
 * has learned. The sum of that would overshoot wherever they learned the same. */
static int merge_models(struct hdql *hdql, struct tg_error *err)
{
    if (read_model(hdql, err) < 0 ||
        collective_average(hdql->team, hdql->current, hdql->readout_count, err) < 0)
        return -1;
    return hdql->model->ops->write(hdql->model, hdql->current, hdql->current, err);
}

static int advance_together(struct learner *learner, struct tg_error *err)
{
    struct hdql *hdql = hdql_of(learner);
    for (uint64_t step = 0; step < hdql->target_every; step++) {
        if (act(hdql, err) < 0 || learn(hdql, err) < 0)
            return -1;
    }
    if (merge_models(hdql, err) < 0 || score_news_pool(hdql->team, &hdql->actor->score, err) < 0)
        return -1;
    return team_place(hdql->team)->rank == 0 ? hold_trial_if_due(hdql, err) : 0;
}

/* In floats whatever the model's kind, so that a run can move between the CPU and a board. */
static void checkpoint_model(struct hdql *hdql, struct checkpoint *checkpoint)
{
    if (!checkpoint->is_loading && checkpoint->failure.code == 0)
        read_model(hdql, &checkpoint->failure);
    checkpoint_floats(checkpoint, "q", "current", hdql->current, hdql->readout_count);
    checkpoint_floats(checkpoint, "q", "target", hdql->target, hdql->readout_count);
    if (checkpoint->is_loading && checkpoint->failure.code == 0)
        hdql->model->ops->write(hdql->model, hdql->current, hdql->target, &checkpoint->failure);
}

static void checkpoint_hdql(struct learner *learner, struct checkpoint *checkpoint)
{
    struct hdql *hdql = hdql_of(learner);
    CHECKPOINT_VALUE(checkpoint, "hdql", "random", &hdql->rng.state);
    checkpoint_model(hdql, checkpoint);
    replay_checkpoint(&hdql->replay, checkpoint, "replay");
    actor_checkpoint(hdql->actor, checkpoint);
    champion_checkpoint(&hdql->champion, checkpoint);
}

static void destroy(struct learner *learner)
{
    struct hdql *hdql = hdql_of(learner);
    if (hdql->model)
        hdql->model->ops->destroy(hdql->model);
    actor_destroy(hdql->actor);
    replay_fini(&hdql->replay);
    champion_fini(&hdql->champion);
    hd_encoder_fini(&hdql->encoder);
    free(hdql->drawn);
    free(hdql->reached);
    free(hdql->current);
    free(hdql->target);
    free(hdql);
}

static const struct learner_ops ops = {advance, checkpoint_hdql, destroy};
static const struct learner_ops synchronous_ops = {advance_together, checkpoint_hdql, destroy};

static bool asks_for_integers(const struct learner_plan *plan)
{
    return plan->hypers.values[HYPER_INTEGER] == 1;
}

static int make_model(struct hdql *hdql, const struct learner_plan *plan, struct tg_error *err)
{
    struct q_settings settings = {
        .encoder = &hdql->encoder,
        .action_count = plan->env->spec.actions.size,
        .rate = hypers_real(&plan->hypers, HYPER_LR),
        .gamma = hypers_real(&plan->hypers, HYPER_GAMMA),
    };
    struct board_spec board;
    if (plan->device && board_spec_from_environment(&board, err) < 0)
        return -1;
    if (plan->device || asks_for_integers(plan))
        hdql->model = q_integer_create(&settings, plan->device ? &board : NULL, err);
    else
        hdql->model = q_float_create(&settings);
    return hdql->model ? 0 : -1;
}

static int check(const struct learner_plan *plan, struct tg_error *err)
{
    const struct env_spec *spec = &plan->env->spec;
    if (spec->actions.kind != ACTION_DISCRETE)
        return tg_fail(err, EINVAL, "--algo hdql needs discrete actions; for %s, use hdpg or ppo",
                       spec->name);
    if (hd_encoder_check(spec, &plan->hypers, err) < 0)
        return -1;
    return asks_for_integers(plan) ? q_integer_check(spec, &plan->hypers, false, err) : 0;
}

static int check_board(const struct learner_plan *plan, struct tg_error *err)
{
    if (plan->hypers.values[HYPER_INTEGER] == 0)
        return tg_fail(err, EINVAL, "the FPGA's core has only integers; leave out --integer 0");
    return q_integer_check(&plan->env->spec, &plan->hypers, true, err);
}

static struct learner *create(const struct learner_plan *plan, struct tg_error *err)
{
    const struct env_spec *spec = &plan->env->spec;
    struct hdql *hdql = TG_NEW(struct hdql);
    hdql->rng = tg_rng_seeded(plan->seed);
    hd_encoder_init(&hdql->encoder, spec, &plan->hypers, &hdql->rng);
    if (plan->team) /* Its fellows have the same encoder, and other episodes. */
        hdql->rng.state ^= tg_mix64(team_place(plan->team)->rank);
    champion_init(&hdql->champion, &hdql->encoder, plan);
    replay_init(&hdql->replay, spec->observation_size);
    hdql->exploring_steps = hypers_whole(&plan->hypers, HYPER_EXPLORE);
    hdql->target_every = hypers_whole(&plan->hypers, HYPER_TARGET_EVERY);
    hdql->replay_count = hypers_whole(&plan->hypers, HYPER_REPLAYS);
    hdql->drawn = tg_calloc(hdql->replay_count, sizeof *hdql->drawn);
    hdql->reached = tg_calloc(spec->observation_size, sizeof(float));
    hdql->readout_count = spec->actions.size * hd_length(&hdql->encoder);
    hdql->current = hd_allocate(&hdql->encoder, spec->actions.size);
    hdql->target = hd_allocate(&hdql->encoder, spec->actions.size);

    hdql->actor = actor_create(hdql->champion.policy, plan->env, 1, tg_rng_next(&hdql->rng), err);
    if (!hdql->actor || make_model(hdql, plan, err) < 0) {
        destroy(&hdql->learner);
        return NULL;
    }
    hdql->champion.score = &hdql->actor->score;
    hdql->learner = (struct learner){
        .ops = &ops,
        .policy = hdql->champion.policy,
        .score = &hdql->actor->score,
        .steps_per_advance = 1,
    };
    return &hdql->learner;
}

static struct learner *create_synchronous(const struct learner_plan *plan, struct tg_error *err)
{
    struct learner *learner = create(plan, err);
    if (!learner)
        return NULL;
    struct hdql *hdql = hdql_of(learner);
    uint64_t size = team_place(plan->team)->size;
    hdql->team = plan->team;
    hdql->target_every = TG_MIN(hdql->target_every, TG_MAX(plan->max_steps / size, 1U));
    learner->ops = &synchronous_ops;
    learner->steps_per_advance = size * hdql->target_every;

    /* Surveys of a user's environment need not agree. */
    struct policy *policy = hdql->champion.policy;
    size_t bytes = policy->spec.observation_size * sizeof *policy->scales;
    if (collective_broadcast(plan->team, policy->scales, bytes, err) == 0)
        return learner;
    destroy(learner);
    return NULL;
}

static const struct learner_device fpga = {
    .type = "fpga",
    .shape = "fpga,sim=no,label=" DESIGN_HDQL,
    .check = check_board,
    .create = create,
};

const struct learner_type hdql_learner = {
    .name = "hdql",
    .set_defaults = set_defaults,
    .check = check,
    .create = create,
    .create_synchronous = create_synchronous,
    .device = &fpga,
};
