#include "agents/rl/hd/champion.h"

#include "agents/rl/distribution.h"
#include "agents/rl/evaluation.h"
#include "common/macros.h"

enum {
    HEAT_EPISODES = 10
};

/* Plays as the policy would, but without a network's batches, of which one sample fills little. */
struct challenger {
    const struct champion *champion;
    const float *readouts;
    float *input;
    float *features;
    float *values;
};

void champion_init(struct champion *champion, const struct hd_encoder *encoder,
                   const struct learner_plan *plan)
{
    *champion = (struct champion){
        .policy = hd_policy_create(encoder, &plan->env->spec),
        .encoder = encoder,
        .env = plan->env,
        .seed = tg_mix64(plan->seed),
        .interval = hypers_whole(&plan->hypers, HYPER_TRIAL_EVERY),
        .max_steps = plan->max_steps,
    };
}

void champion_fini(struct champion *champion)
{
    policy_destroy(champion->policy);
}

/* Until the first trial the score is that of training, and the policy is blank. */
bool champion_trial_is_due(const struct champion *champion, uint64_t stride, double goal)
{
    uint64_t steps = champion->score->steps;
    return steps % champion->interval < stride || steps + stride > champion->max_steps ||
           score_reaches(champion->score, goal);
}

static int act(void *context, const float *observation, float *action,
               struct tg_error *err TG_UNUSED)
{
    const struct challenger *challenger = context;
    const struct champion *champion = challenger->champion;
    const struct action_space *space = &champion->policy->spec.actions;
    policy_inputs(champion->policy, observation, 1, challenger->input);
    hd_encode(champion->encoder, challenger->input, challenger->features);
    hd_read(champion->encoder, challenger->readouts, space->size, challenger->features,
            challenger->values);
    distribution_for(space)->most_likely(challenger->values, space->size, action);
    distribution_action(space, action, action);
    return 0;
}

static int play(struct challenger *challenger, uint64_t episodes, struct trial *trial,
                struct tg_error *err)
{
    const struct champion *champion = challenger->champion;
    struct evaluation_plan plan = EVALUATION_DEFAULTS;
    plan.episodes = episodes;
    plan.seed = tg_mix64(champion->seed + champion->score->steps) + episodes;
    struct evaluation result;
    if (evaluate(act, challenger, champion->env, &plan, &result, err) < 0)
        return -1;
    *trial = (struct trial){episodes, result.mean};
    return 0;
}

/* A full trial costs more than the training before it, so only those that reach the goal in a few
 * episodes get one. It is of new episodes: the lucky ones that earned it do not count. */
static int try_out(struct challenger *challenger, double goal, struct trial *trial,
                   struct tg_error *err)
{
    if (play(challenger, HEAT_EPISODES, trial, err) < 0)
        return -1;
    return trial->mean_return >= goal ? play(challenger, SCORE_WINDOW, trial, err) : 0;
}

int champion_challenge(struct champion *champion, const float *readouts, double goal,
                       struct tg_error *err)
{
    const struct env_spec *spec = &champion->policy->spec;
    struct challenger challenger = {
        .champion = champion,
        .readouts = readouts,
        .input = tg_calloc(spec->observation_size, sizeof(float)),
        .features = hd_allocate(champion->encoder, 1),
        .values = tg_calloc(spec->actions.size, sizeof(float)),
    };
    struct trial trial;
    struct trial *best = &champion->score->trial;
    int status = try_out(&challenger, goal, &trial, err);
    if (status == 0 && (best->episodes == 0 || trial.mean_return >= best->mean_return)) {
        *best = trial;
        hd_policy_set(champion->policy, champion->encoder, readouts);
    }
    free(challenger.input);
    free(challenger.features);
    free(challenger.values);
    return status;
}

void champion_checkpoint(struct champion *champion, struct checkpoint *checkpoint)
{
    struct trial *best = &champion->score->trial;
    CHECKPOINT_VALUE(checkpoint, "champion", "episodes", &best->episodes);
    CHECKPOINT_VALUE(checkpoint, "champion", "mean_return", &best->mean_return);
    policy_checkpoint(champion->policy, checkpoint);
}
