#include "agents/rl/distributed/leader.h"

#include "agents/rl/distributed/errand.h"
#include "agents/rl/distributed/predictor.h"
#include "agents/rl/distributed/score_news.h"
#include "agents/rl/distributed/trainer.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/units.h"

static const double longest_advance_s = 0.1;

struct leader {
    struct learner learner;
    struct team *team;
    struct trainer trainer;
    struct predictor *predictor; /* NULL unless the scheme has one */
    struct score score;
    struct leader_tally tally;

    struct tg_buffer order; /* for the present version */
    uint64_t *versions;     /* by rank: of the latest order */
    bool has_begun;
    double idle_since_s;
};

static struct leader *leader_of(struct learner *learner)
{
    return TG_CONTAINER(learner, struct leader, learner);
}

static void write_order(struct leader *leader)
{
    tg_buffer_truncate(&leader->order, 0);
    errand_put_order(&leader->order, &leader->trainer.scheme, leader->trainer.model);
    leader->tally.weights_bytes = leader->order.size;
    leader->idle_since_s = tg_monotonic_s();
}

static void send_order(struct leader *leader, uint32_t rank)
{
    leader->versions[rank] = leader->trainer.version;
    team_send(leader->team, rank, MESSAGE_ORDER, leader->order.data, leader->order.size);
}

/* The seed is new each time, so that a replacement does not play its forerunner's episodes. */
static void welcome(struct leader *leader, uint32_t rank)
{
    if (leader->predictor)
        predictor_forget(leader->predictor, rank);
    struct tg_buffer briefing = {0};
    errand_put_briefing(&briefing, tg_rng_next(&leader->trainer.rng), leader->learner.policy);
    team_send(leader->team, rank, MESSAGE_BRIEFING, briefing.data, briefing.size);
    tg_buffer_fini(&briefing);
    send_order(leader, rank);
}

/* Not before the first advance, since a checkpoint may be loaded until then. */
static void begin(struct leader *leader)
{
    write_order(leader);
    for (uint32_t rank = 1; rank < team_place(leader->team)->size; rank++) {
        if (team_has(leader->team, rank))
            welcome(leader, rank);
    }
    leader->has_begun = true;
}

static int take_delivery(struct leader *leader, uint32_t rank, struct wire delivery,
                         struct tg_error *err)
{
    leader->idle_since_s = tg_monotonic_s();
    leader->tally.acting_cpu_s += wire_get_real(&delivery);
    score_news_add(&leader->score, &delivery);
    if (!trainer_accept(&leader->trainer, leader->versions[rank], &delivery))
        leader->tally.discarded_steps += leader->learner.steps_per_advance;
    else if (team_check_spent(&delivery, rank, err) < 0)
        return -1;
    send_order(leader, rank);
    return 0;
}

static int take_event(struct leader *leader, const struct team_event *event, struct tg_error *err)
{
    if (event->type == TEAM_DEPARTURE) {
        tg_complain("%s", err->message);
        return 0;
    }
    if (event->type == TEAM_ARRIVAL) {
        tg_complain("rank %u has joined", event->rank);
        welcome(leader, event->rank);
        return 0;
    }
    if (event->kind == MESSAGE_DELIVERY)
        return take_delivery(leader, event->rank, event->contents, err);
    if (event->kind == MESSAGE_INPUTS && leader->predictor)
        return predictor_take(leader->predictor, event->rank, event->contents, err);
    return tg_fail(err, EPROTO, "rank %u spoke out of turn", event->rank);
}

/* A batch is whatever came while the last was worked on: nobody is kept waiting to fill it. */
static int idle(struct leader *leader, struct tg_error *err)
{
    const struct team_place *place = team_place(leader->team);
    if (!place->has_replacements && team_present(leader->team) == 0)
        return tg_fail(err, TEAM_LOST, "all the other members are lost");
    if (tg_monotonic_s() - leader->idle_since_s > place->timeout_s)
        return tg_fail(err, TEAM_LOST,
                       "no member finished a rollout in %s; --link-timeout can allow more",
                       tg_duration_text(place->timeout_s).text);
    if (leader->predictor)
        predictor_flush(leader->predictor);
    team_wait(leader->team, longest_advance_s);
    return 0;
}

static int advance(struct learner *learner, struct tg_error *err)
{
    struct leader *leader = leader_of(learner);
    if (!leader->has_begun)
        begin(leader);
    if (leader->trainer.queued > 0 && leader->trainer.queued >= team_present(leader->team)) {
        trainer_update(&leader->trainer);
        write_order(leader);
    }

    struct team_event event;
    int found = team_next(leader->team, &event, err);
    if (found < 0)
        return -1;
    return found > 0 ? take_event(leader, &event, err) : idle(leader, err);
}

static void checkpoint_leader(struct learner *learner, struct checkpoint *checkpoint)
{
    struct leader *leader = leader_of(learner);
    trainer_checkpoint(&leader->trainer, checkpoint);
    score_checkpoint(&leader->score, checkpoint);
    CHECKPOINT_VALUE(checkpoint, "leader", "discarded_steps", &leader->tally.discarded_steps);
    CHECKPOINT_VALUE(checkpoint, "leader", "weights_bytes", &leader->tally.weights_bytes);
    CHECKPOINT_VALUE(checkpoint, "leader", "acting_cpu_s", &leader->tally.acting_cpu_s);
}

static void destroy(struct learner *learner)
{
    struct leader *leader = leader_of(learner);
    predictor_destroy(leader->predictor);
    trainer_fini(&leader->trainer);
    tg_buffer_fini(&leader->order);
    free(leader->versions);
    free(leader);
}

static const struct learner_ops ops = {advance, checkpoint_leader, destroy};

struct learner *leader_create(const struct learner_plan *plan, const struct scheme *scheme,
                              struct team *team)
{
    struct leader *leader = TG_NEW(struct leader);
    leader->team = team;
    leader->versions = tg_calloc(team_place(team)->size, sizeof(uint64_t));
    trainer_init(&leader->trainer, plan, scheme);

    const struct ppo_model *model = leader->trainer.model;
    const struct ppo_settings *settings = &model->settings;
    if (scheme->predictor_batch > 0)
        leader->predictor = predictor_create(team, &model->policy->network, settings->env_count,
                                             TG_MIN(scheme->predictor_batch, scheme->most));
    leader->learner = (struct learner){
        .ops = &ops,
        .policy = model->policy,
        .score = &leader->score,
        .steps_per_advance = (uint64_t)settings->env_count * settings->rollout_steps,
    };
    return &leader->learner;
}

struct leader_tally leader_tally(struct learner *learner)
{
    return leader_of(learner)->tally;
}
