/* A hyperdimensional policy gradient. Readouts give the policy's means or logits, and one more the
 * critic's value. After each episode they learn from its steps one at a time, with PPO's clip. */
#include "agents/rl/advantage.h"
#include "agents/rl/distribution.h"
#include "agents/rl/hd/champion.h"
#include "agents/rl/hd/learners.h"
#include "agents/rl/rollout.h"
#include "common/macros.h"

static const float critic_rate = 0.2F;

struct hdpg {
    struct learner learner;
    struct hypers hypers;
    struct tg_rng rng;
    struct hd_encoder encoder;
    struct champion champion;
    struct actor *actor;
    struct rollout episode; /* or as much of a long one as fits */

    const struct action_space *space;
    const struct distribution *distribution;
    float *readouts;
    float *critic;
    float *features;
    float *gradient; /* of a log probability, by the actor's outputs */
};

static struct hdpg *hdpg_of(struct learner *learner)
{
    return TG_CONTAINER(learner, struct hdpg, learner);
}

static void set_defaults(const struct env_spec *spec, struct hypers *hypers)
{
    hd_encoder_set_defaults(spec, hypers);
    hypers_set(hypers, HYPER_ROLLOUT, 1024);
    hypers_set(hypers, HYPER_EPOCHS, 4);
    hypers_set(hypers, HYPER_LR, spec->actions.kind == ACTION_CONTINUOUS ? 0.015 : 0.05);
    hypers_set(hypers, HYPER_GAMMA, 0.95);
    hypers_set(hypers, HYPER_LAMBDA, 0.8);
    hypers_set(hypers, HYPER_CLIP, 0.2);
    hypers_set(hypers, HYPER_TRIAL_EVERY, 2000);
}

/* Leaves the input's features, and the policy's outputs for it. Those that would set deviations
 * stay zero, so exploration is constant. */
static void consult_policy(struct hdpg *hdpg, const float *input)
{
    hd_encode(&hdpg->encoder, input, hdpg->features);
    hd_read(&hdpg->encoder, hdpg->readouts, hdpg->space->size, hdpg->features,
            hdpg->actor->outputs);
}

static float critic_value(const struct hdpg *hdpg)
{
    float value;
    hd_read(&hdpg->encoder, hdpg->critic, 1, hdpg->features, &value);
    return value;
}

static int act(struct hdpg *hdpg, struct tg_error *err)
{
    struct actor *actor = hdpg->actor;
    policy_inputs(actor->policy, actor->results.next, 1, actor->inputs);
    consult_policy(hdpg, actor->inputs);
    hdpg->distribution->sample(actor->outputs, hdpg->space->size, &hdpg->rng, actor->draws);
    distribution_action(hdpg->space, actor->draws, actor->actions);
    if (actor_apply(actor, err) < 0)
        return -1;
    rollout_record(&hdpg->episode, actor);
    return 0;
}

static void estimate_advantages(struct hdpg *hdpg)
{
    struct rollout *episode = &hdpg->episode;
    size_t width = hdpg->encoder.input_size;
    size_t last = episode->count - 1;
    for (size_t i = 0; i <= last; i++) {
        hd_encode(&hdpg->encoder, episode->inputs + i * width, hdpg->features);
        episode->values[i] = critic_value(hdpg);
    }
    hd_encode(&hdpg->encoder, episode->reached_inputs + last * width, hdpg->features);
    episode->cut_values[last] = critic_value(hdpg);
    rollout_estimate_advantages(episode, hypers_real(&hdpg->hypers, HYPER_GAMMA),
                                hypers_real(&hdpg->hypers, HYPER_LAMBDA));
}

/* A lone value is measured from zero. From its own mean, it would never teach anything. */
static struct spread spread_of(const float *values, size_t count)
{
    struct advantage_sums sums = {0};
    for (size_t i = 0; i < count; i++)
        advantage_add(&sums, values[i]);
    if (count == 1)
        sums.total = 0;
    return advantage_spread(sums);
}

static void learn_from_step(struct hdpg *hdpg, size_t index, struct spread spread)
{
    const struct hd_encoder *encoder = &hdpg->encoder;
    const struct rollout *episode = &hdpg->episode;
    consult_policy(hdpg, episode->inputs + index * encoder->input_size);
    float wanted = episode->values[index] + episode->advantages[index];
    hd_add(encoder, hdpg->critic, hdpg->features, critic_rate * (wanted - critic_value(hdpg)));

    const float *draw = episode->draws + index * action_width(hdpg->space);
    float log_probability = hdpg->distribution->log_probability(
        hdpg->actor->outputs, hdpg->space->size, draw, hdpg->gradient);
    float ratio = expf(log_probability - episode->transitions[index].log_probability);
    float advantage = (episode->advantages[index] - spread.mean) / spread.deviation;
    float clip = hypers_real(&hdpg->hypers, HYPER_CLIP);
    if (advantage > 0 ? ratio > 1 + clip : ratio < 1 - clip)
        return;

    float step = hypers_real(&hdpg->hypers, HYPER_LR) * ratio * advantage;
    for (size_t i = 0; i < hdpg->space->size; i++)
        hd_add(encoder, hdpg->readouts + i * hd_length(encoder), hdpg->features,
               step * hdpg->gradient[i]);
}

static void learn(struct hdpg *hdpg)
{
    struct rollout *episode = &hdpg->episode;
    estimate_advantages(hdpg);
    struct spread spread = spread_of(episode->advantages, episode->count);
    size_t draws = episode->count * hypers_whole(&hdpg->hypers, HYPER_EPOCHS);
    for (size_t i = 0; i < draws; i++)
        learn_from_step(hdpg, tg_rng_below(&hdpg->rng, (uint32_t)episode->count), spread);
    episode->count = 0;
}

static int advance(struct learner *learner, struct tg_error *err)
{
    struct hdpg *hdpg = hdpg_of(learner);
    const struct env_results *results = &hdpg->actor->results;
    if (act(hdpg, err) < 0)
        return -1;
    if (*results->terminated || *results->truncated ||
        hdpg->episode.count == hdpg->episode.capacity)
        learn(hdpg);
    if (!champion_trial_is_due(&hdpg->champion, 1, learner_goal(learner)))
        return 0;
    return champion_challenge(&hdpg->champion, hdpg->readouts, learner_goal(learner), err);
}

static void checkpoint_hdpg(struct learner *learner, struct checkpoint *checkpoint)
{
    struct hdpg *hdpg = hdpg_of(learner);
    size_t length = hd_length(&hdpg->encoder);
    CHECKPOINT_VALUE(checkpoint, "hdpg", "random", &hdpg->rng.state);
    checkpoint_floats(checkpoint, "hdpg", "readouts", hdpg->readouts, hdpg->space->size * length);
    checkpoint_floats(checkpoint, "hdpg", "critic", hdpg->critic, length);
    champion_checkpoint(&hdpg->champion, checkpoint);
    if (actor_checkpoint(hdpg->actor, checkpoint))
        rollout_checkpoint(&hdpg->episode, &learner->policy->spec, checkpoint);
}

static void destroy(struct learner *learner)
{
    struct hdpg *hdpg = hdpg_of(learner);
    actor_destroy(hdpg->actor);
    rollout_fini(&hdpg->episode);
    champion_fini(&hdpg->champion);
    hd_encoder_fini(&hdpg->encoder);
    free(hdpg->readouts);
    free(hdpg->critic);
    free(hdpg->features);
    free(hdpg->gradient);
    free(hdpg);
}

static const struct learner_ops ops = {advance, checkpoint_hdpg, destroy};

static int check(const struct learner_plan *plan, struct tg_error *err)
{
    return hd_encoder_check(&plan->env->spec, &plan->hypers, err);
}

static struct learner *create(const struct learner_plan *plan, struct tg_error *err)
{
    const struct env_spec *spec = &plan->env->spec;
    struct hdpg *hdpg = TG_NEW(struct hdpg);
    hdpg->hypers = plan->hypers;
    hdpg->rng = tg_rng_seeded(plan->seed);
    hd_encoder_init(&hdpg->encoder, spec, &plan->hypers, &hdpg->rng);
    champion_init(&hdpg->champion, &hdpg->encoder, plan);
    rollout_init(&hdpg->episode, spec, 1, hypers_whole(&plan->hypers, HYPER_ROLLOUT));
    hdpg->space = &spec->actions;
    hdpg->distribution = distribution_for(hdpg->space);
    hdpg->readouts = hd_allocate(&hdpg->encoder, hdpg->space->size);
    hdpg->critic = hd_allocate(&hdpg->encoder, 1);
    hdpg->features = hd_allocate(&hdpg->encoder, 1);
    hdpg->gradient = tg_calloc(distribution_output_count(hdpg->space), sizeof(float));

    hdpg->actor = actor_create(hdpg->champion.policy, plan->env, 1, tg_rng_next(&hdpg->rng), err);
    if (!hdpg->actor) {
        destroy(&hdpg->learner);
        return NULL;
    }
    hdpg->champion.score = &hdpg->actor->score;
    hdpg->learner = (struct learner){
        .ops = &ops,
        .policy = hdpg->champion.policy,
        .score = &hdpg->actor->score,
        .steps_per_advance = 1,
    };
    return &hdpg->learner;
}

const struct learner_type hdpg_learner = {
    .name = "hdpg",
    .set_defaults = set_defaults,
    .check = check,
    .create = create,
};
