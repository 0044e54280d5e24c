#include "agents/worker/train_gang.h"

#include <inttypes.h>
#include <poll.h>

#include "agents/rl/distributed/follower.h"
#include "agents/rl/distributed/leader.h"
#include "agents/rl/distributed/lockstep.h"
#include "agents/worker/eviction.h"
#include "common/clock.h"
#include "common/digest.h"
#include "common/json.h"
#include "common/log.h"

enum {
    KNOCK_AGAIN_MS = 200,
    LINGER_MS = 2000,
};

static bool is_synchronous(const struct train_options *options)
{
    return options->gang.scheme.kind == SCHEME_SYNCHRONOUS;
}

/* Nodes may have other versions of the user's environment, or of triga's defaults. */
static struct tg_digest terms_of(const struct train_options *options)
{
    const struct learner_plan *plan = &options->plan;
    const struct env_spec *spec = &plan->env->spec;
    struct tg_buffer text = {0};
    train_describe_run(options, &text);
    tg_buffer_printf(&text, " %" PRIu64 " %zu %d %zu", plan->max_steps, spec->observation_size,
                     (int)spec->actions.kind, spec->actions.size);
    tg_buffer_append(&text, plan->hypers.values, sizeof plan->hypers.values);
    struct tg_digest terms = tg_digest_of(text.data, text.size);
    tg_buffer_fini(&text);
    return terms;
}

static void add_tally(json_t *summary, struct leader_tally tally)
{
    json_object_set_new(summary, "discarded_steps",
                        json_integer((json_int_t)tally.discarded_steps));
    json_object_set_new(summary, "weights_bytes", json_integer((json_int_t)tally.weights_bytes));
    json_object_set_new(summary, "acting_cpu_s", tg_json_real(tally.acting_cpu_s));
}

static json_t *lead(struct team *team, const struct train_options *given,
                    const struct worker_task *task, train_fn *train, struct tg_error *err)
{
    struct train_options options = *given;
    const struct scheme *scheme = &options.gang.scheme;
    if (team_gather(team, scheme_least_members(scheme) - 1, err) < 0)
        return NULL;

    options.plan.team = is_synchronous(&options) ? team : NULL;
    struct learner *learner = options.plan.team
                                  ? options.algorithm->create_synchronous(&options.plan, err)
                                  : leader_create(&options.plan, scheme, team);
    if (!learner)
        return NULL;
    json_t *summary = train(learner, &options, task, err);
    if (summary && !options.plan.team)
        add_tally(summary, leader_tally(learner));
    learner->ops->destroy(learner);
    return summary;
}

static json_t *run_rank_0(const struct team_place *place, const struct train_options *options,
                          const struct worker_task *task, train_fn *train, struct tg_error *err)
{
    struct team *team = team_create(place, err);
    json_t *summary = team ? lead(team, options, task, train, err) : NULL;
    team_leave(team, summary ? NULL : err);
    return summary;
}

/* These three leave in `err` why they ended. */

static void learn_in_lockstep(const struct team_place *place, const struct train_options *options,
                              struct tg_error *err)
{
    struct learner_plan plan = options->plan;
    plan.team = team_create(place, err);
    struct learner *learner = plan.team ? options->algorithm->create_synchronous(&plan, err) : NULL;
    if (learner) {
        lockstep_follow(plan.team, learner, err);
        learner->ops->destroy(learner);
    }
    team_leave(plan.team, err);
}

/* Returns whether it had joined. */
static bool follow_once(const struct team_place *place, const struct train_options *options,
                        struct tg_error *err)
{
    struct team *team = team_create(place, err);
    if (!team)
        return false;
    follower_run(&options->plan, &options->gang.scheme, team, err);
    team_leave(team, err);
    return true;
}

/* A follower that ended with its leader would keep the gang from starting again. So it tries to
 * rejoin, which also mends a broken link, until the scheduler stops it. */
static void follow(const struct team_place *place, const struct train_options *options,
                   struct tg_error *err)
{
    double until_s = tg_monotonic_s() + place->timeout_s;
    for (;;) {
        bool had_joined = follow_once(place, options, err);
        if (err->code != TEAM_LOST && (err->code != TEAM_FAILED || !had_joined))
            return;
        if (had_joined && !options->is_alone)
            tg_complain("%s; trying to join again", err->message);
        if (had_joined)
            until_s = tg_monotonic_s() + place->timeout_s;
        else if (tg_monotonic_s() > until_s)
            return;
        poll(NULL, 0, KNOCK_AGAIN_MS);
    }
}

static json_t *run_other_rank(const struct team_place *place, const struct train_options *options,
                              struct tg_error *err)
{
    if (is_synchronous(options))
        learn_in_lockstep(place, options, err);
    else
        follow(place, options, err);
    if (err->code != TEAM_FINISHED)
        return NULL;
    return json_pack("{s:s}", "role", scheme_role(&options->gang.scheme, place->rank));
}

json_t *train_in_gang(const struct train_options *options, const struct worker_task *task,
                      train_fn *train, struct tg_error *err)
{
    const struct worker_member *member = task->member;
    uint32_t size = scheme_most_members(&options->gang.scheme);
    if (!member || member->max_size != size || !member->secret[0]) {
        tg_error_set(err, EINVAL, "these options need a gang of %u; submit them with triga train",
                     size);
        return NULL;
    }

    /* Synchronous learners give way when rank 0 does, between two advances. */
    struct tg_digest terms = terms_of(options);
    struct team_place place = {
        .rank = member->rank,
        .size = size,
        .host = member->host,
        .port = member->port,
        .listener = member->listener,
        .secret = member->secret,
        .terms = terms.hex,
        .timeout_s = options->gang.link_timeout_s,
        .has_replacements = !options->is_alone,
        .must_leave = task->checkpoint_folder && !is_synchronous(options) ? eviction_is_due : NULL,
    };
    json_t *summary = place.rank == 0 ? run_rank_0(&place, options, task, train, err)
                                      : run_other_rank(&place, options, err);

    /* This failure is free of charge only if the daemon has missed the lost node by then. */
    if (!summary && err->code == TEAM_LOST && !options->is_alone)
        poll(NULL, 0, LINGER_MS);
    return summary;
}
